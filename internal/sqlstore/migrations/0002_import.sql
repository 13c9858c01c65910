-- Whether the domain answers the default domain's keys where it has none of its own.
ALTER TABLE domains ADD COLUMN default_keys BOOLEAN NOT NULL DEFAULT FALSE;
