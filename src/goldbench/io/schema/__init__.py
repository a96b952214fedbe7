"""Works out what a row is: the columns that name its item and system, and those of each role."""
