"""What is stored in a .blend. Names and enum numbers are its format: never change or reuse one."""
