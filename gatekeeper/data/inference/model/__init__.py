"""The data model of linked tables: their keys, who the people are, and which describe no one."""
