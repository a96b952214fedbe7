"""Why a system scores as it does: the slices where it fails, and its items one by one."""
