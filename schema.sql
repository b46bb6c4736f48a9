-- Purser's database. A new file runs this script; an older one gets here by app/migrations.go.
--
-- Money is in minor units of the wallet's currency. Times are Unix milliseconds.
-- Tokens are stored as SHA-256 hashes. The constraints and triggers repeat the
-- checks in Go, so that a bug there fails a write instead of moving money.

-- What is fixed when the file is created.
CREATE TABLE installation (
  id     INTEGER PRIMARY KEY CHECK (id = 1),
  secret BLOB NOT NULL,   -- token, cookie and challenge keys are derived from it
  live   INTEGER NOT NULL -- 0 for a sandbox, whose money is not real
) STRICT;

CREATE TRIGGER a_sandbox_never_goes_live BEFORE UPDATE OF live ON installation BEGIN
  SELECT RAISE(ABORT, 'a database is sandbox or live from its creation');
END;

---------------------------------------------------------------------- Wallets

CREATE TABLE wallets (
  id         TEXT PRIMARY KEY,
  name       TEXT NOT NULL,
  currency   TEXT NOT NULL,
  frozen     TEXT NOT NULL DEFAULT '', -- why nothing can be spent; empty when it can
  freezes    INTEGER NOT NULL DEFAULT 0, -- how often, so that lifting one never lifts a later one
  -- Running totals of the ledger, kept by its trigger.
  available  INTEGER NOT NULL DEFAULT 0,
  reserved   INTEGER NOT NULL DEFAULT 0 CHECK (reserved >= 0),
  funded     INTEGER NOT NULL DEFAULT 0, -- all that was put in, less what was taken out
  posted_at  INTEGER NOT NULL DEFAULT 0, -- its newest entry's time, which never goes back
  created_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- Cards draw on the wallet's balance. No card number is ever stored.
CREATE TABLE cards (
  id         TEXT PRIMARY KEY,
  wallet_id  TEXT NOT NULL REFERENCES wallets,
  scheme     TEXT NOT NULL,
  last_four  TEXT NOT NULL CHECK (length(last_four) <= 4),
  holder_id  TEXT NOT NULL, -- the issuer's id for the cardholder
  agent_pay  INTEGER NOT NULL,
  is_default INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX cards_by_wallet ON cards (wallet_id);
CREATE UNIQUE INDEX one_default_card ON cards (wallet_id) WHERE is_default;

-- Double entry: a row takes one amount from one account and gives it to
-- another, so it cannot fail to balance. 'available' and 'reserved' are the
-- wallet's own; 'funding' and 'payee' are the world outside it.
CREATE TABLE ledger (
  id              INTEGER PRIMARY KEY,
  wallet_id       TEXT NOT NULL REFERENCES wallets,
  kind            TEXT NOT NULL,
  source          TEXT NOT NULL,
  target          TEXT NOT NULL,
  amount          INTEGER NOT NULL CHECK (amount > 0),
  payment_id      TEXT REFERENCES payments,
  connection_id   TEXT, -- the payment's
  available_after INTEGER NOT NULL,
  reserved_after  INTEGER NOT NULL,
  posted_at       INTEGER NOT NULL,
  CHECK (CASE kind
    WHEN 'top_up'  THEN source = 'funding'   AND target = 'available'
    WHEN 'withdraw' THEN source = 'available' AND target = 'funding' AND available_after >= 0
    WHEN 'reserve' THEN source = 'available' AND target = 'reserved' AND available_after >= 0
    WHEN 'release' THEN source = 'reserved'  AND target = 'available'
    WHEN 'capture' THEN source = 'reserved'  AND target = 'payee'
    WHEN 'refund'  THEN source = 'payee'     AND target = 'available'
    -- A provider's later word. Only this can take a balance below zero.
    WHEN 'adjust_up'   THEN source = 'available' AND target = 'payee'
    WHEN 'adjust_down' THEN source = 'payee'     AND target = 'available'
    ELSE 0 END)
) STRICT;
CREATE INDEX ledger_by_wallet ON ledger (wallet_id, kind, posted_at);
CREATE INDEX ledger_by_connection ON ledger (connection_id, kind, posted_at) WHERE connection_id IS NOT NULL;

-- What each connection paid out and got back on each day (UTC), kept by the ledger's trigger.
CREATE TABLE spending (
  connection_id TEXT NOT NULL,
  day           INTEGER NOT NULL,
  paid          INTEGER NOT NULL,
  returned      INTEGER NOT NULL,
  PRIMARY KEY (connection_id, day)
) STRICT, WITHOUT ROWID;

CREATE TRIGGER ledger_moves_the_balance AFTER INSERT ON ledger BEGIN
  UPDATE wallets SET available = NEW.available_after, reserved = NEW.reserved_after, posted_at = NEW.posted_at,
    funded = funded + NEW.amount * ((NEW.source = 'funding') - (NEW.target = 'funding'))
  WHERE id = NEW.wallet_id;
END;
CREATE TRIGGER ledger_counts_spending AFTER INSERT ON ledger WHEN 'payee' IN (NEW.source, NEW.target) BEGIN
  INSERT INTO spending VALUES (NEW.connection_id, NEW.posted_at / 86400000, NEW.amount * (NEW.target = 'payee'), NEW.amount * (NEW.source = 'payee'))
  ON CONFLICT DO UPDATE SET paid = paid + excluded.paid, returned = returned + excluded.returned;
END;
CREATE TRIGGER ledger_is_never_changed BEFORE UPDATE ON ledger BEGIN
  SELECT RAISE(ABORT, 'the ledger is append-only');
END;
CREATE TRIGGER ledger_is_never_deleted BEFORE DELETE ON ledger BEGIN
  SELECT RAISE(ABORT, 'the ledger is append-only');
END;

----------------------------------------------------------------------- Owners

CREATE TABLE owners (
  id            TEXT PRIMARY KEY,
  name          TEXT NOT NULL,
  name_key      TEXT NOT NULL UNIQUE, -- the name with its case folded
  password_hash TEXT NOT NULL,        -- Argon2id
  wallet_id     TEXT NOT NULL UNIQUE REFERENCES wallets,
  is_admin      INTEGER NOT NULL,
  disabled      INTEGER NOT NULL DEFAULT 0,
  created_at    INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE sessions (
  token_hash BLOB PRIMARY KEY,
  owner_id   TEXT NOT NULL REFERENCES owners,
  expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- Single-use links that let someone set a password.
CREATE TABLE tickets (
  token_hash BLOB PRIMARY KEY,
  purpose    TEXT NOT NULL,
  owner_id   TEXT REFERENCES owners, -- whose sign-in a recovery resets
  expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE passkeys (
  id         TEXT PRIMARY KEY, -- the credential id, base64url
  owner_id   TEXT NOT NULL REFERENCES owners,
  host       TEXT NOT NULL,    -- a passkey works only on the host that enrolled it
  name       TEXT NOT NULL,
  credential TEXT NOT NULL,    -- JSON: the public key and its counter
  created_at INTEGER NOT NULL
) STRICT;
CREATE INDEX passkeys_by_owner ON passkeys (owner_id);

-- Challenges are signed, not stored. This keeps each from being answered twice.
CREATE TABLE answered_challenges (
  challenge  TEXT PRIMARY KEY,
  expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

----------------------------------------------------------------------- Agents

-- Dynamic registrations, and cached metadata documents (whose id is their URL).
CREATE TABLE clients (
  id            TEXT PRIMARY KEY,
  name          TEXT NOT NULL,
  redirect_uris TEXT NOT NULL, -- JSON list
  saved_at      INTEGER NOT NULL,
  used          INTEGER NOT NULL DEFAULT 0 -- once an owner authorizes it, it is kept
) STRICT;
CREATE INDEX unused_clients ON clients (saved_at) WHERE NOT used;

-- One client's access to one wallet, or one personal token.
CREATE TABLE connections (
  id         TEXT PRIMARY KEY,
  wallet_id  TEXT NOT NULL REFERENCES wallets,
  client_id  TEXT NOT NULL, -- empty for a personal token
  name       TEXT NOT NULL,
  scopes     TEXT NOT NULL,
  bound      INTEGER NOT NULL, -- 0 while the owner allows searching only
  revision   INTEGER NOT NULL,
  created_at INTEGER NOT NULL,
  revoked_at INTEGER
) STRICT, WITHOUT ROWID;
CREATE INDEX connections_by_wallet ON connections (wallet_id);

-- One sign-in: the family of every token that descends from one code.
CREATE TABLE grants (
  id            TEXT PRIMARY KEY,
  connection_id TEXT NOT NULL REFERENCES connections,
  scopes        TEXT NOT NULL,
  personal_hash BLOB UNIQUE,     -- set for a personal token
  expires_at    INTEGER NOT NULL -- moves forward with each refresh
) STRICT, WITHOUT ROWID;
CREATE INDEX grants_by_connection ON grants (connection_id);

CREATE TABLE codes (
  code_hash    BLOB PRIMARY KEY,
  grant_id     TEXT NOT NULL UNIQUE REFERENCES grants ON DELETE CASCADE,
  redirect_uri TEXT NOT NULL,
  challenge    TEXT NOT NULL, -- PKCE, S256
  expires_at   INTEGER NOT NULL,
  used         INTEGER NOT NULL DEFAULT 0 -- kept, so that a replay is recognised
) STRICT, WITHOUT ROWID;

CREATE TABLE refresh_tokens (
  token_hash BLOB PRIMARY KEY,
  grant_id   TEXT NOT NULL REFERENCES grants ON DELETE CASCADE,
  expires_at INTEGER NOT NULL,
  rotated_at INTEGER
) STRICT, WITHOUT ROWID;
CREATE INDEX refresh_tokens_by_grant ON refresh_tokens (grant_id);

--------------------------------------------------------------------- Spending

-- The owner's permission to spend: 'standing' for many purchases, 'single' for
-- one, 'proposal' for new standing terms that an agent has asked for. A pending
-- mandate is what the approval page shows.
CREATE TABLE mandates (
  id                TEXT PRIMARY KEY,
  wallet_id         TEXT NOT NULL REFERENCES wallets,
  connection_id     TEXT NOT NULL REFERENCES connections,
  kind              TEXT NOT NULL,
  status            TEXT NOT NULL,
  currency          TEXT NOT NULL,
  total_limit       INTEGER NOT NULL CHECK (total_limit > 0),
  per_payment_limit INTEGER NOT NULL CHECK (per_payment_limit > 0),
  daily_limit       INTEGER NOT NULL CHECK (daily_limit >= 0), -- 0 for none
  merchants         TEXT NOT NULL, -- JSON list of hosts and payee ids; null for any
  expires_at        INTEGER,
  renewal           TEXT NOT NULL, -- empty, 'weekly', 'monthly' or 'yearly'
  renewal_from      INTEGER,       -- what periods are counted from
  period_start      INTEGER,       -- when spent last went back to zero
  facts             TEXT NOT NULL, -- the one purchase that it is for; empty if asked for in advance
  -- Running totals, so that a check costs the same however long the history.
  spent             INTEGER NOT NULL DEFAULT 0 CHECK (spent >= 0),
  reserved          INTEGER NOT NULL DEFAULT 0 CHECK (reserved >= 0),
  captured          INTEGER NOT NULL DEFAULT 0, -- all that was ever captured; it only grows
  last_minute       INTEGER NOT NULL DEFAULT 0, -- its newest row in mandate_minutes
  request           TEXT NOT NULL,              -- JSON: what the owner was asked
  created_at        INTEGER NOT NULL
) STRICT;
CREATE UNIQUE INDEX one_standing_mandate ON mandates (connection_id) WHERE kind = 'standing';
CREATE INDEX pending_mandates ON mandates (wallet_id) WHERE status = 'pending';
CREATE INDEX unused_mandates ON mandates (created_at) WHERE status IN ('rejected', 'expired', 'void');
CREATE INDEX open_mandates ON mandates (connection_id, facts) WHERE kind = 'single' AND status IN ('pending', 'active');

CREATE TRIGGER reservations_stay_within_the_mandate BEFORE UPDATE OF reserved ON mandates
WHEN NEW.reserved > OLD.reserved AND (
  OLD.status <> 'active' OR NEW.reserved - OLD.reserved > NEW.per_payment_limit
  OR NEW.spent + NEW.reserved > NEW.total_limit)
BEGIN
  SELECT RAISE(ABORT, 'a reservation would pass its mandate');
END;

-- A mandate's captured total as each minute with spending began. What it spent
-- in the last 24 hours is its total now, less that of the window's first row.
CREATE TABLE mandate_minutes (
  mandate_id      TEXT NOT NULL REFERENCES mandates (id),
  minute          INTEGER NOT NULL,
  captured_before INTEGER NOT NULL,
  PRIMARY KEY (mandate_id, minute)
) STRICT, WITHOUT ROWID;

-- Every purchase and setup step, as an agent sees it.
CREATE TABLE operations (
  id            TEXT PRIMARY KEY,
  wallet_id     TEXT NOT NULL REFERENCES wallets,
  connection_id TEXT NOT NULL REFERENCES connections,
  kind          TEXT NOT NULL,
  status        TEXT NOT NULL,
  revision      INTEGER NOT NULL,
  holds_slot    INTEGER NOT NULL, -- counts towards the connection's open orders
  due_at        INTEGER,          -- when its flow must next look at it; NULL once nothing can happen
  watching      INTEGER NOT NULL, -- it is over, and is due only to hear a provider's later word
  held_money    INTEGER NOT NULL, -- it is a money record, and is kept for good
  key           TEXT,             -- what only one Operation may stand for, such as a quote
  ucp_order_id  TEXT,
  body          TEXT NOT NULL,    -- JSON
  created_at    INTEGER NOT NULL
) STRICT;
CREATE INDEX operations_by_due ON operations (kind, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX live_operations ON operations (wallet_id, connection_id) WHERE due_at IS NOT NULL AND NOT watching;
CREATE INDEX abandoned_operations ON operations (created_at) WHERE due_at IS NULL AND NOT held_money;
CREATE UNIQUE INDEX one_operation_per_key ON operations (key) WHERE key IS NOT NULL;
CREATE INDEX operations_by_order ON operations (ucp_order_id) WHERE ucp_order_id IS NOT NULL;
CREATE INDEX open_orders ON operations (connection_id) WHERE holds_slot;

CREATE TRIGGER a_final_status_stays BEFORE UPDATE OF status ON operations
WHEN OLD.status IN ('SUCCEEDED', 'FAILED') AND NEW.status <> OLD.status
BEGIN
  SELECT RAISE(ABORT, 'a final status never changes');
END;

-- A reservation and what became of it: reserved, perhaps sent, perhaps unknown,
-- and then once either captured or released.
CREATE TABLE payments (
  id            TEXT PRIMARY KEY,
  operation_id  TEXT NOT NULL,
  wallet_id     TEXT NOT NULL REFERENCES wallets,
  connection_id TEXT NOT NULL REFERENCES connections,
  mandate_id    TEXT NOT NULL, -- no foreign key, or pruning an unused approval would scan this table
  kind          TEXT NOT NULL, -- its Operation's
  merchant      TEXT NOT NULL,
  merchant_name TEXT NOT NULL,
  description   TEXT NOT NULL, -- the agent's words
  currency      TEXT NOT NULL,
  amount        INTEGER NOT NULL CHECK (amount > 0), -- what was reserved
  charged       INTEGER NOT NULL DEFAULT 0 CHECK (charged >= 0),
  refunding     INTEGER NOT NULL DEFAULT 0 CHECK (refunding >= 0),
  refunded      INTEGER NOT NULL DEFAULT 0 CHECK (refunded BETWEEN 0 AND charged),
  status        TEXT NOT NULL,
  created_at    INTEGER NOT NULL,
  ended_at      INTEGER
) STRICT;
-- This is why a retry cannot pay twice.
CREATE UNIQUE INDEX one_payment_per_operation ON payments (operation_id) WHERE status <> 'released';
CREATE INDEX payments_by_connection ON payments (connection_id, id);
CREATE INDEX payments_under_way ON payments (wallet_id) WHERE status IN ('sent', 'unknown');

CREATE TRIGGER a_reservation_ends_once BEFORE UPDATE OF status ON payments
WHEN OLD.status IN ('captured', 'released') OR NEW.charged > NEW.amount
BEGIN
  SELECT RAISE(ABORT, 'a reservation ends once, for no more than it holds');
END;

CREATE TRIGGER refunds_stay_within_the_charge BEFORE UPDATE OF refunding ON payments
WHEN NEW.refunding > OLD.refunding AND NEW.refunding + NEW.refunded > NEW.charged
BEGIN
  SELECT RAISE(ABORT, 'refunds would pass what was paid');
END;

-- Money on its way back. The id is the key that Purser sent, or the provider's
-- own for a refund that the merchant started, so neither is credited twice.
CREATE TABLE refunds (
  payment_id TEXT NOT NULL REFERENCES payments (id),
  id         TEXT NOT NULL,
  amount     INTEGER NOT NULL CHECK (amount >= 0),
  status     TEXT NOT NULL,
  created_at INTEGER NOT NULL,
  PRIMARY KEY (payment_id, id)
) STRICT, WITHOUT ROWID;

-- Payments whose result is unknown or disputed, for the owner to resolve.
CREATE TABLE reviews (
  id           TEXT PRIMARY KEY,
  wallet_id    TEXT NOT NULL REFERENCES wallets,
  operation_id TEXT NOT NULL,
  payment_id   TEXT NOT NULL REFERENCES payments (id),
  reason       TEXT NOT NULL,
  evidence     TEXT NOT NULL, -- JSON list of lines
  resolution   TEXT NOT NULL DEFAULT '',
  created_at   INTEGER NOT NULL,
  resolved_at  INTEGER
) STRICT;
CREATE UNIQUE INDEX one_open_review ON reviews (operation_id) WHERE resolved_at IS NULL;
CREATE INDEX open_reviews ON reviews (wallet_id) WHERE resolved_at IS NULL;
CREATE INDEX reviews_by_wallet ON reviews (wallet_id, id);

-- Flight offers as agents were shown them.
CREATE TABLE quotes (
  id         TEXT PRIMARY KEY,
  wallet_id  TEXT NOT NULL REFERENCES wallets,
  offer      TEXT NOT NULL, -- JSON
  expires_at INTEGER NOT NULL
) STRICT;
CREATE INDEX quotes_by_expiry ON quotes (expires_at);

------------------------------------------------------------ Records and messages

-- Every tool call, resource read and owner action. It holds no arguments, so
-- no secret can reach it.
CREATE TABLE audit (
  id            INTEGER PRIMARY KEY,
  at            INTEGER NOT NULL,
  wallet_id     TEXT NOT NULL,
  connection_id TEXT NOT NULL, -- the wallet's own id when the owner acted
  action        TEXT NOT NULL,
  subject       TEXT NOT NULL,
  outcome       TEXT NOT NULL, -- 'ok', or the refusal's code
  hash          BLOB NOT NULL  -- SHA-256 of the row before's hash and this row
) STRICT;
CREATE INDEX audit_by_connection ON audit (connection_id);
CREATE INDEX audit_by_action ON audit (connection_id, action);

-- The last row that retention deleted. The chain goes on from it.
CREATE TABLE audit_anchor (
  id   INTEGER NOT NULL,
  hash BLOB NOT NULL
) STRICT;
INSERT INTO audit_anchor VALUES (0, zeroblob(32));

CREATE TRIGGER audit_is_deleted_only_by_retention BEFORE DELETE ON audit WHEN OLD.id > (SELECT id FROM audit_anchor) BEGIN
  SELECT RAISE(ABORT, 'the audit log is append-only');
END;
CREATE TRIGGER audit_is_never_changed BEFORE UPDATE ON audit BEGIN
  SELECT RAISE(ABORT, 'the audit log is append-only');
END;

-- An owner link that an agent asked to hear the result of.
CREATE TABLE links (
  id            TEXT PRIMARY KEY,
  connection_id TEXT NOT NULL REFERENCES connections,
  client_id     TEXT NOT NULL,
  state         TEXT NOT NULL,
  subject       TEXT NOT NULL, -- the approval or connection that decides it
  redirect_uri  TEXT NOT NULL,
  result        TEXT NOT NULL, -- JSON: the message, whose status is empty until it is decided
  due_at        INTEGER,       -- when it expires; NULL once it has a result
  created_at    INTEGER NOT NULL,
  UNIQUE (connection_id, state)
) STRICT;
CREATE INDEX open_links ON links (subject) WHERE due_at IS NOT NULL;
CREATE INDEX ended_links ON links (created_at) WHERE due_at IS NULL;
CREATE INDEX links_by_due ON links (due_at) WHERE due_at IS NOT NULL;

-- Messages waiting to be sent. Each is queued by the transaction that causes it.
CREATE TABLE outbox (
  id         TEXT PRIMARY KEY,
  recipient  TEXT NOT NULL,
  body       BLOB NOT NULL,
  attempts   INTEGER NOT NULL DEFAULT 0,
  due_at     INTEGER NOT NULL,
  created_at INTEGER NOT NULL
) STRICT;
CREATE INDEX outbox_by_due ON outbox (recipient, due_at);

---------------------------------------------------------------------- Sandbox
-- The play-money providers' own records. They stand for outside parties, so the
-- wallet never reads them, and never shares a transaction with them.

CREATE TABLE sandbox_holds (
  key    TEXT PRIMARY KEY,
  record TEXT NOT NULL -- JSON: the seats, and what became of them
) STRICT;

CREATE TABLE sandbox_charges (
  key    TEXT PRIMARY KEY,
  record TEXT NOT NULL -- JSON: the airline's charge, with its refunds
) STRICT;

-- A card's number is derived from its id and a key, and found by its MAC.
CREATE TABLE sandbox_cards (
  id         TEXT PRIMARY KEY,
  key        TEXT NOT NULL UNIQUE,
  number_mac TEXT NOT NULL UNIQUE,
  record     TEXT NOT NULL -- JSON: its limits and its activity
) STRICT;

-- The shop's carts and UCP checkouts, and the answers to their keyed requests.
CREATE TABLE sandbox_checkouts (
  id         TEXT PRIMARY KEY,
  record     TEXT NOT NULL, -- JSON
  expires_at INTEGER        -- when it may be deleted; NULL once it has an order
) STRICT;
CREATE INDEX sandbox_checkouts_by_expiry ON sandbox_checkouts (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE sandbox_replies (
  key        TEXT PRIMARY KEY,
  record     TEXT NOT NULL, -- JSON
  expires_at INTEGER NOT NULL
) STRICT;
CREATE INDEX sandbox_replies_by_expiry ON sandbox_replies (expires_at);

CREATE TABLE sandbox_orders (
  id          TEXT PRIMARY KEY,
  checkout_id TEXT NOT NULL UNIQUE,
  record      TEXT NOT NULL -- JSON
) STRICT;
