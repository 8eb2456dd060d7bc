web:
  listen: 127.0.0.1:8080
  sites:
    example.org: Welcome
    docs.example.org: Documentation
