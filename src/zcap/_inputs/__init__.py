"""What a user gives, as a checked site: options, files and what-if changes."""
