"""The world as agents meet it: walls, perception, triggers, one step of physics, and episodes."""
