"""Policy files, and the pure decision that they lead to."""
