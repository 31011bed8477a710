-- Every transform that an endpoint has had. A delivery names the one that it was made under, or has NULL, which takes no room.
CREATE TABLE hookline.transforms (
    lane       BIGINT NOT NULL,
    id         BIGINT NOT NULL,
    expression TEXT NOT NULL,
    PRIMARY KEY (lane, id)
);
ALTER TABLE hookline.deliveries ADD COLUMN transform BIGINT;
ALTER TABLE hookline.endpoints ADD COLUMN transform BIGINT NOT NULL DEFAULT 0;
ALTER TABLE hookline.lanes ADD COLUMN transform_error TEXT NOT NULL DEFAULT '';
