# Purser's settings, each with its default. No file is needed: to change one,
# put just that key in a file and pass --config FILE, or set PURSER_<KEY> with
# an underscore for each dot, as in PURSER_APPROVAL_WINDOW=2h.
#
# A list that you set replaces the whole default list. In a variable, write it
# as [a, b] or [{id: x, name: y}]. Durations need a unit: ms, s, m, h or d.

# The address to serve on. The image sets this to all interfaces.
listen: 127.0.0.1:8402

# The address that people and clients use. It alone decides the OAuth issuer,
# the token audience, every link and the accepted Host. It must be HTTPS unless
# it is loopback. Empty means http://localhost:<the port above>.
public_url: ""

# The SQLite file, created with mode 0600. The image uses /data/purser.db.
database: purser.db

# The name that MCP clients see, and the prefix of ui:// resources.
server_name: purser

# debug, info, warn or error.
log_level: info

# How often deadlines are checked. Events never wait for this.
sweep_interval: 3s

# Pre-registered OAuth clients. They count as verified, so the owner can give
# them auto-pay. A loopback redirect matches on any port.
clients:
  - id: cursor
    name: Cursor
    redirect_uris:
      - cursor://anysphere.cursor-mcp/oauth/callback
      - https://www.cursor.com/agents/mcp/oauth/callback
      - http://localhost/callback
  # For the bridge, mcp-remote and any other program on the owner's computer.
  - id: local
    name: Local agent
    redirect_uris: &loopback
      - http://localhost/callback
      - http://127.0.0.1/callback
      - http://localhost/oauth/callback
      - http://127.0.0.1/oauth/callback
      - http://localhost/
      - http://127.0.0.1/
  - {id: claude-code, name: Claude Code, redirect_uris: *loopback}
  - {id: codex, name: Codex, redirect_uris: *loopback}
  - {id: gemini-cli, name: Gemini CLI, redirect_uris: *loopback}
  - {id: vscode, name: VS Code, redirect_uris: *loopback}

# Who agents can pay directly, and who they can tip. Give a merchant that speaks
# UCP a url, and agents can also search it and check out there. Such a URL is
# trusted, so it may be on your own network. sandbox-shop is this server's /shop.
merchants:
  - id: sandbox-shop
    name: Sandbox Shop
tip_recipients:
  - id: sandbox-tip-jar
    name: Sandbox Tip Jar

oauth:
  # A client whose metadata document is at one of these origins is verified.
  trusted_origins:
    - https://claude.ai
    - https://chatgpt.com
    - https://vscode.dev
  code_ttl: 2m
  access_token_ttl: 1h
  # Counted from a refresh token's own issue, so a client in use stays signed in.
  refresh_token_ttl: 30d
  # How long a rotated refresh token still returns its successor, for windows
  # that refresh at once. Using it later signs that client out.
  refresh_grace: 60s
  personal_token_ttl: 90d
  # A dynamic registration that no owner has authorized is dropped after this
  # long, or, oldest first, when there are more than max_unused_registrations.
  registration_ttl: 24h
  max_unused_registrations: 1000

owner:
  # How long a browser stays signed in. Being signed in approves nothing.
  session_ttl: 30d
  # How long a setup, invitation or recovery link works.
  link_ttl: 24h

approval:
  # How long the owner has to answer, and how long an approval then stays usable.
  window: 24h
  # reject or expire: how an unanswered request ends. Silence never approves.
  on_timeout: reject

limits:
  # Per connection: waiting approvals and held orders, as one count.
  open_orders: 5
  # How long a prepared payment can be executed.
  confirm_window: 15m
  # How long a request sent to a provider may stay unanswered before the owner
  # is asked to review it. No timer ever frees its money.
  review_after: 2m
  # How long providers are polled, ever more rarely, for late charges and refunds.
  watch_for: 180d
  # Per connection: Operations of any kind that are not over.
  open_operations: 1000
  # Long-polls at once, over all connections.
  waiters: 20000
  # The longest long-poll. Clients hang up at 60 s.
  max_wait: 50s

browser_pay:
  enabled: true
  # How long a card works, and how long after that its result can be reported.
  credential_ttl: 10m
  report_window: 30m
  # A client listed here gets its cards encrypted for the RSA key in the PEM file.
  #   - client_id: local
  #     file: /run/secrets/agent.pub
  public_keys: []
  # Refuse cards to every client that has no key.
  require_encryption: false

stripe:
  # With a key, Stripe Issuing makes the cards. A database created with a live
  # key is live for good; any other is a sandbox, and takes only a test key.
  secret_key: ""
  secret_key_file: ""
  base_url: https://api.stripe.com

ucp:
  # Merchants fetch this wallet's profile from <public_url>/ucp/platform.json.
  # If they cannot reach that, host a copy and give its URL here.
  profile_url: ""

# Push notices to owners, through an ntfy server. Each owner who wants them needs
# a topic that others cannot guess.
ntfy:
  server: ""
  token: ""
  token_file: ""
  #   - owner: their name
  #     topic: a-long-random-name
  topics: []

retention:
  # How long the audit log is kept. 0 keeps it for good.
  audit: 400d
  # How long an Operation that never held money, a finished Link and an unused
  # approval are kept. Money records are kept for good.
  abandoned: 30d

metrics:
  # An address of its own for Prometheus, such as 127.0.0.1:9402. Empty is off.
  listen: ""

# Where signed messages for a client go. The URL must be HTTPS unless it is on a
# local network. Give the secret, or a secret_file that holds it.
#   - client_id: local
#     url: https://agent.example/purser
#     secret_file: /run/secrets/webhook
webhooks: []

sandbox:
  # What a new wallet starts with, in major units of its own currency.
  opening_balance: "10000"
  # How long the sandbox airline, issuer and shop take to commit to something.
  latency: 2s
  # The currency that setup offers first, and of prices where no wallet is known.
  currency: USD
