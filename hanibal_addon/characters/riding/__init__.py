"""What characters ride, and the seats that they have for riders."""
