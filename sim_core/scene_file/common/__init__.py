"""What scene files and brain files share: text, tables, values, shapes and images."""
