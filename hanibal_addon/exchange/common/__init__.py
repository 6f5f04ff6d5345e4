"""What reading and writing a shot share: names, images, polylines and locks."""
