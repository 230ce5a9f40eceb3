"""Text lengths, shared by the database columns and by request validation."""

MAX_NAME_LENGTH = 200
MAX_UNIT_LENGTH = 40
MAX_NOTE_LENGTH = 2000
MAX_DATA_FIELDS = 50
MAX_DATA_LENGTH = 4000  # of all names and values in an observation's `data`
