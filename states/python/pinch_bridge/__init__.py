"""The helper that runs Python code for one pinch job. It needs nothing but the standard library."""
