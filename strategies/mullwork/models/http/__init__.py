"""What a client of any HTTP model API needs, whatever its wire format."""
