"""Where people meet traffic: kerbs, crossings and bus stops."""
