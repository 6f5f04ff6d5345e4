"""The bake job, from reading a shot to replacing the last bake. Start reading at job.py."""
