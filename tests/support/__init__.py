"""What the tests share. docs/testing.md introduces each part."""
