"""Reading what happened on GitHub: deliveries and the commands in comments."""
