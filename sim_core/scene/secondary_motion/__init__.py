"""The settings of chains that swing, and the wind that blows on them. The simulation reads neither."""
