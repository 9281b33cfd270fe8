"""What agents and users do with the spool: reading a call, storing it, and talking back."""
