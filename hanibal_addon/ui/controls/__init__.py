"""Maps, fields, steered entities, zones and guides: adding them, painting them, and their fields."""
