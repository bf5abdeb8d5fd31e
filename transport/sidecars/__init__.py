"""The server's end of the LogiCar socket."""
