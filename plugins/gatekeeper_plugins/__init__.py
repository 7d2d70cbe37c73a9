"""The built-in plugins. They load through entry points, like anyone's."""
