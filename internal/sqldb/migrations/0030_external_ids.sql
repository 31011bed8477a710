-- What a customer's IAM role must require, so that no other workspace can have Hookline assume it.
ALTER TABLE hookline.workspaces ADD COLUMN external_id TEXT NOT NULL DEFAULT '';
UPDATE hookline.workspaces
SET external_id = /*sqlite: hex(randomblob(16)) */ /*postgres: upper(replace(gen_random_uuid()::text, '-', '')) */;
