"""The classes that users call. They check arguments, then delegate."""
