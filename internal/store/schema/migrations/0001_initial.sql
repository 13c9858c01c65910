-- Times are Unix microseconds. Each table's first comment names its shard key, which every unique
-- index contains. There are no foreign keys.

-- By link_key. One row for every key ever used, with all that a redirect needs.
CREATE TABLE IF NOT EXISTS link_keys (
  link_key        {{.Name}} NOT NULL,
  domain          {{.Host}} NOT NULL, -- empty for the default domain
  key_length      SMALLINT NOT NULL,
  version         BIGINT NOT NULL,
  link_id         BIGINT NOT NULL,
  owner           {{.Name}} NOT NULL,
  custom          BOOLEAN NOT NULL,
  deleted         BOOLEAN NOT NULL,
  url             {{.Text}} NOT NULL,
  expires_at      BIGINT,
  redirect_status SMALLINT NOT NULL,
  forward_query   BOOLEAN NOT NULL,
  controls        {{.Text}} NOT NULL, -- JSON, or empty for a plain link
  recyclable_from BIGINT,
  PRIMARY KEY (link_key, domain)
){{.Clustered}};
{{.Index}} link_keys_recyclable ON link_keys (recyclable_from){{.Where "recyclable_from IS NOT NULL"}};

-- By id.
CREATE TABLE IF NOT EXISTS links (
  id              {{.RowID}} NOT NULL PRIMARY KEY,
  domain          {{.Host}} NOT NULL,
  link_key        {{.Name}} NOT NULL,
  origin          {{.Name}} NOT NULL,
  generated_key   {{.Name}} NOT NULL,
  owner           {{.Name}} NOT NULL,
  team            {{.Name}},
  created_at      BIGINT NOT NULL,
  version         BIGINT NOT NULL,
  scope           {{.Name}} NOT NULL,
  deleted_at      BIGINT,
  ends_at         BIGINT,
  starts_at       BIGINT,
  disabled        BOOLEAN NOT NULL,
  click_limit     BIGINT NOT NULL, -- 0 for none
  spent           BIGINT NOT NULL, -- here, where no fold holds a lock
  expires_at      BIGINT,
  redirect_status SMALLINT NOT NULL,
  forward_query   BOOLEAN NOT NULL,
  external_id     {{.Name}},
  url             {{.Text}} NOT NULL,
  title           {{.Text}} NOT NULL,
  notes           {{.Text}} NOT NULL,
  tags            {{.Text}} NOT NULL, -- joined by line feeds
  aliases         {{.Text}} NOT NULL, -- likewise
  controls        {{.Text}} NOT NULL,
  search_text     {{.Text}} NOT NULL
){{.Table}};
{{.Index}} links_created ON links (created_at, id);
{{.Index}} links_owner ON links (owner, created_at, id);
{{.Index}} links_team ON links (team, created_at, id){{.Where "team IS NOT NULL"}};
{{.Index}} links_domain ON links (domain, created_at, id){{.Where "domain <> ''"}};
{{if .Partial}}{{.Index}} links_inactive ON links (created_at, id)
  WHERE deleted_at IS NOT NULL OR disabled OR expires_at IS NOT NULL OR click_limit > 0 OR starts_at IS NOT NULL;{{end}}
{{.Index}} links_external ON links (external_id){{.Where "external_id IS NOT NULL"}};

-- By link_id. created_at is here so that a tag's links can be read in order.
CREATE TABLE IF NOT EXISTS link_tags (
  tag        {{.Name}} NOT NULL,
  created_at BIGINT NOT NULL,
  link_id    BIGINT NOT NULL,
  PRIMARY KEY (tag, created_at, link_id)
){{.Clustered}};

-- By link_id. Each change to a link, with the link as it was before, in JSON.
CREATE TABLE IF NOT EXISTS link_history (
  link_id    BIGINT NOT NULL,
  version    BIGINT NOT NULL,
  changed_at BIGINT NOT NULL,
  actor      {{.Name}} NOT NULL,
  action     {{.Name}} NOT NULL,
  previous   {{.Text}} NOT NULL,
  PRIMARY KEY (link_id, version)
){{.Table}};

-- By link_id. Apart from links, so that counting does not rewrite wide rows. Here and in the
-- roll-ups, a negative link_id stands for a domain.
CREATE TABLE IF NOT EXISTS link_clicks (
  link_id     {{.RowID}} NOT NULL PRIMARY KEY,
  clicks      BIGINT NOT NULL,
  bot_clicks  BIGINT NOT NULL,
  first_at    BIGINT,
  last_at     BIGINT,
  free_clicks BIGINT NOT NULL, -- those that no limit counted
  imported_clicks BIGINT NOT NULL DEFAULT 0 -- part of clicks and of free_clicks
){{.Table}};
{{.Index}} link_clicks_ranked ON link_clicks (clicks, link_id);

-- By link_id, both. A day is in UTC.
{{define "rollup"}}(
  link_id    BIGINT NOT NULL,
  starts_at  BIGINT NOT NULL,
  clicks     BIGINT NOT NULL,
  bot_clicks BIGINT NOT NULL,
  visitors   BIGINT NOT NULL,
  misses     BIGINT NOT NULL,
  detail     {{.Blob}} NOT NULL,
  PRIMARY KEY (link_id, starts_at)
){{.Table}}{{end}}
CREATE TABLE IF NOT EXISTS day_rollups {{template "rollup" .}};
CREATE TABLE IF NOT EXISTS quarter_rollups {{template "rollup" .}};
{{.Index}} day_rollups_time ON day_rollups (starts_at);
{{.Index}} quarter_rollups_time ON quarter_rollups (starts_at);

-- By link_id. Raw visits, a few to a row, under the ID of the first. SQLite is never sharded, and so
-- keys these by its row ID alone.
CREATE TABLE IF NOT EXISTS visit_packs (
  id       {{.RowID}} NOT NULL,
  link_id  BIGINT NOT NULL,
  domain   {{.Host}} NOT NULL,
  first_at BIGINT NOT NULL,
  last_at  BIGINT NOT NULL,
  people   SMALLINT NOT NULL,
  bots     SMALLINT NOT NULL,
  data     {{.Blob}} NOT NULL,
  PRIMARY KEY ({{.VisitKey}})
){{.Table}};
{{.Index}} visit_packs_link ON visit_packs (link_id, id);
{{.Index}} visit_packs_link_time ON visit_packs (link_id, last_at, id);
{{.Index}} visit_packs_time ON visit_packs (last_at, id);

-- By link_id. Destinations that are too long to repeat in every visit.
CREATE TABLE IF NOT EXISTS visit_destinations (
  link_id BIGINT NOT NULL,
  name    {{.Name}} NOT NULL,
  url     {{.Text}} NOT NULL,
  PRIMARY KEY (link_id, name)
){{.Table}};

-- By link_id. How many visits have been imported for each second, so that none comes in twice.
CREATE TABLE IF NOT EXISTS imported_visits (
  link_id     BIGINT NOT NULL,
  unix_second BIGINT NOT NULL,
  visits      BIGINT NOT NULL,
  PRIMARY KEY (link_id, unix_second)
){{.Clustered}};

-- By link_id. The first of those who were counted as visitors, on each of the last few days.
CREATE TABLE IF NOT EXISTS rosters (
  seen_on BIGINT NOT NULL,
  link_id BIGINT NOT NULL,
  tokens  {{.Blob}} NOT NULL,
  PRIMARY KEY (seen_on, link_id)
){{.Clustered}};

-- By token. The visitors who came once a roster was full.
CREATE TABLE IF NOT EXISTS sightings (
  seen_on BIGINT NOT NULL,
  token   BIGINT NOT NULL,
  PRIMARY KEY (seen_on, token)
){{.Clustered}};

-- By hash. Counts of wrong passwords.
CREATE TABLE IF NOT EXISTS allowances (
  hash       {{.Hash}} NOT NULL,
  used       BIGINT NOT NULL,
  expires_at BIGINT NOT NULL,
  PRIMARY KEY (hash)
){{.Clustered}};

-- By hash. The reverse table, for reuse and for Idempotency-Key.
CREATE TABLE IF NOT EXISTS claims (
  hash       {{.Hash}} NOT NULL,
  holder     BIGINT NOT NULL,
  expires_at BIGINT,
  PRIMARY KEY (hash)
){{.Clustered}};
{{.Index}} claims_expiry ON claims (expires_at){{.Where "expires_at IS NOT NULL"}};

-- By writer.
CREATE TABLE IF NOT EXISTS click_journal (
  writer BIGINT NOT NULL,
  seq    BIGINT NOT NULL,
  part   SMALLINT NOT NULL,
  clicks BIGINT NOT NULL,
  data   {{.Blob}} NOT NULL,
  PRIMARY KEY (writer, seq)
){{.Table}};
-- Not by part first, or every flush would write a page of it for each part.
{{.Index}} click_journal_labels ON click_journal (writer, seq, part, clicks);

-- By writer. Outlives the journal's rows, so that a batch cannot come in twice.
CREATE TABLE IF NOT EXISTS click_writers (
  writer  BIGINT NOT NULL,
  high    BIGINT NOT NULL,
  seen_at BIGINT NOT NULL,
  PRIMARY KEY (writer)
){{.Clustered}};

-- The remaining tables are small, and are not sharded.

CREATE TABLE IF NOT EXISTS feed_lanes (
  lane SMALLINT NOT NULL,
  head BIGINT NOT NULL,
  mark BIGINT NOT NULL DEFAULT 0, -- of the last commit
  followers SMALLINT NOT NULL DEFAULT 0, -- the outboxes that a change to a link must fill
  PRIMARY KEY (lane)
){{.Clustered}};

CREATE TABLE IF NOT EXISTS feed (
  lane       SMALLINT NOT NULL,
  seq        BIGINT NOT NULL,
  written_at BIGINT NOT NULL,
  follows    BIGINT NOT NULL, -- the mark of the commit before
  mark       BIGINT NOT NULL, -- random, for a writer that lost the reply to know its commit by
  changes    {{.Blob}} NOT NULL,
  PRIMARY KEY (lane, seq)
){{.Table}};

-- Kept by lane, so that whoever holds a lane waits for nobody here.
CREATE TABLE IF NOT EXISTS key_counts (
  lane       SMALLINT NOT NULL,
  scheme     {{.Name}} NOT NULL,
  key_length SMALLINT NOT NULL,
  total      BIGINT NOT NULL,
  PRIMARY KEY (lane, scheme, key_length)
){{.Clustered}};

CREATE TABLE IF NOT EXISTS counters (
  name {{.Name}} NOT NULL,
  high BIGINT NOT NULL,
  PRIMARY KEY (name)
){{.Clustered}};

CREATE TABLE IF NOT EXISTS settings (
  name  {{.Name}} NOT NULL,
  value {{.Text}} NOT NULL,
  PRIMARY KEY (name)
){{.Clustered}};

CREATE TABLE IF NOT EXISTS users (
  name          {{.Name}} NOT NULL,
  email         {{.Name}} NOT NULL,
  user_role     {{.Name}} NOT NULL,
  teams         {{.Text}} NOT NULL, -- joined by line feeds
  disabled      BOOLEAN NOT NULL,
  password_hash {{.Text}} NOT NULL,
  subject       {{.Name}} NOT NULL, -- a hash of who they are at the OpenID provider
  created_at    BIGINT NOT NULL,
  PRIMARY KEY (name)
){{.Table}};
{{.Index}} users_email ON users (email);
{{.Index}} users_subject ON users (subject);

CREATE TABLE IF NOT EXISTS teams (
  name {{.Name}} NOT NULL,
  PRIMARY KEY (name)
){{.Clustered}};

-- Tokens, sessions and invitations.
CREATE TABLE IF NOT EXISTS credentials (
  hash       {{.Hash}} NOT NULL,
  id         {{.Name}} NOT NULL,
  kind       {{.Name}} NOT NULL,
  user_name  {{.Name}} NOT NULL,
  name       {{.Name}} NOT NULL,
  scopes     SMALLINT NOT NULL,
  domain     {{.Host}},
  created_at BIGINT NOT NULL,
  expires_at BIGINT,
  used_at    BIGINT,
  signing_key {{.Text}} NOT NULL, -- empty, but for a token that was made for signing
  PRIMARY KEY (hash)
){{.Table}};
{{.Index}} credentials_held ON credentials (kind, user_name);

CREATE TABLE IF NOT EXISTS listed_hosts (
  list {{.Name}} NOT NULL,
  host {{.Host}} NOT NULL,
  PRIMARY KEY (list, host)
){{.Clustered}};

CREATE TABLE IF NOT EXISTS domains (
  name          {{.Host}} NOT NULL,
  root_url      {{.Text}} NOT NULL,
  not_found_url {{.Text}} NOT NULL,
  has_keys      BOOLEAN NOT NULL DEFAULT FALSE,
  PRIMARY KEY (name)
){{.Table}};

CREATE TABLE IF NOT EXISTS visitor_secrets (
  valid_on BIGINT NOT NULL,
  secret   {{.Hash}} NOT NULL,
  PRIMARY KEY (valid_on)
){{.Clustered}};

CREATE TABLE IF NOT EXISTS webhooks (
  id         {{.Name}} NOT NULL,
  url        {{.Text}} NOT NULL,
  secret     {{.Name}} NOT NULL,
  events     SMALLINT NOT NULL,
  disabled   BOOLEAN NOT NULL,
  created_at BIGINT NOT NULL,
  last_visit BIGINT NOT NULL, -- up to which clicks have been put into batches
  free_at    BIGINT, -- ends a node's turn, or the pause after a failure
  failures   BIGINT NOT NULL,
  dropped    BIGINT NOT NULL,
  PRIMARY KEY (id)
){{.Table}};

-- The outbox, and the log. A row names a link's version or a range of visits, and copies neither.
CREATE TABLE IF NOT EXISTS webhook_deliveries (
  id          {{.RowID}} NOT NULL PRIMARY KEY,
  webhook_id  {{.Name}} NOT NULL,
  kind        SMALLINT NOT NULL,
  happened_at BIGINT NOT NULL,
  link_id     BIGINT NOT NULL,
  version     BIGINT NOT NULL,
  domain      {{.Host}} NOT NULL,
  link_key    {{.Name}} NOT NULL,
  actor       {{.Name}} NOT NULL,
  after_visit BIGINT NOT NULL,
  last_visit  BIGINT NOT NULL,
  state       {{.Name}} NOT NULL,
  due_at      BIGINT NOT NULL,
  changed_at  BIGINT NOT NULL,
  attempts    BIGINT NOT NULL,
  status      SMALLINT NOT NULL,
  problem     {{.Text}} NOT NULL
){{.Table}};
{{.Index}} webhook_deliveries_due ON webhook_deliveries (webhook_id, state, due_at, version, id);

-- Links whose titles are still to be fetched.
CREATE TABLE IF NOT EXISTS title_queue (
  link_id {{.RowID}} NOT NULL PRIMARY KEY,
  due_at  BIGINT NOT NULL,
  tries   BIGINT NOT NULL
){{.Table}};
{{.Index}} title_queue_due ON title_queue (due_at);

-- Links whose visits and roll-ups are still to be erased.
CREATE TABLE IF NOT EXISTS purged_links (
  link_id BIGINT NOT NULL,
  PRIMARY KEY (link_id)
){{.Clustered}};
