-- Small, and not sharded. The days that have blocks, in the time zone that the instance had when each began.
-- Here and below, a quarter is the number of a quarter of an hour since 1970.
CREATE TABLE IF NOT EXISTS visit_days (
  id            BIGINT NOT NULL,
  start_quarter BIGINT NOT NULL,
  end_quarter   BIGINT NOT NULL,
  state         SMALLINT NOT NULL,
  version       BIGINT NOT NULL, -- raised by whatever makes the day's roll-ups stale
  touched_at    BIGINT NOT NULL,
  PRIMARY KEY (id)
){{.Clustered}};
{{.Index}} visit_days_start ON visit_days (start_quarter);
{{.Index}} visit_days_state ON visit_days (state, start_quarter);

-- By day_id. Visits, thousands to a row, stored by column.
CREATE TABLE IF NOT EXISTS visit_blocks (
  day_id      BIGINT NOT NULL,
  id          BIGINT NOT NULL,
  run         BIGINT NOT NULL,
  first_link  BIGINT NOT NULL,
  last_link   BIGINT NOT NULL,
  first_at    BIGINT NOT NULL,
  last_at     BIGINT NOT NULL,
  first_id    BIGINT NOT NULL,
  last_id     BIGINT NOT NULL,
  listed_from BIGINT NOT NULL,
  weight      BIGINT NOT NULL,
  link_filter {{.Blob}} NOT NULL, -- before the large columns, which SQLite would have to walk through
  facts       {{.Blob}} NOT NULL,
  details     {{.Blob}} NOT NULL,
  PRIMARY KEY (day_id, id)
){{.Table}};
-- It has every label, so that choosing blocks by their ranges reads none of their pages.
{{.Index}} visit_blocks_labels ON visit_blocks (day_id, last_link, first_link, first_at, last_at, first_id, last_id, listed_from, weight, run, id);
{{.Index}} visit_blocks_ids ON visit_blocks (last_id, first_id);

-- By link_id, which is negative for a domain. The sums of a day, or of one quarter of it.
CREATE TABLE IF NOT EXISTS visit_rollups (
  link_id       BIGINT NOT NULL,
  kind          SMALLINT NOT NULL,
  start_quarter BIGINT NOT NULL,
  day_id        BIGINT NOT NULL,
  day_start     BIGINT NOT NULL,
  day_end       BIGINT NOT NULL,
  fine          BOOLEAN NOT NULL,
  domain_id     BIGINT NOT NULL, -- of a link, or 0
  totals        {{.Blob}} NOT NULL,
  detail        {{.Blob}} NOT NULL,
  PRIMARY KEY (link_id, kind, start_quarter, day_id)
){{.Table}};
{{.Index}} visit_rollups_time ON visit_rollups (kind, start_quarter);

-- By day_id. The totals of up to a thousand links for a finished day.
CREATE TABLE IF NOT EXISTS link_pages (
  day_id     BIGINT NOT NULL,
  first_link BIGINT NOT NULL,
  last_link  BIGINT NOT NULL,
  days       {{.Blob}} NOT NULL,
  quarters   {{.Blob}} NOT NULL,
  PRIMARY KEY (day_id, first_link)
){{.Table}};
