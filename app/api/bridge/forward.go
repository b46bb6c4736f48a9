package bridge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/tmaxmax/go-sse"

	"purser/app/api/oauth"
)

const (
	// answerTimeout is longer than the server gives itself to answer.
	answerTimeout = 2 * time.Minute
	// restartWait is how long the server may be down without a call failing.
	restartWait  = 5 * time.Second
	retryDelay   = 100 * time.Millisecond
	toolCallWait = 45 * time.Second
	// maxTokensTried allows for the token in hand, another bridge's, and a new one.
	maxTokensTried = 3
)

func newClient() *http.Client {
	return &http.Client{
		Timeout: answerTimeout,
		// A kept connection may have died with the server, which would make a call
		// that never arrived look like one whose answer was lost.
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: dial, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// dial outwaits a restart. Nothing has been sent yet, so trying again is safe.
func dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: 2 * restartWait}
	for deadline := time.Now().Add(restartWait); ; time.Sleep(retryDelay) {
		conn, err := dialer.DialContext(ctx, network, address)
		if err == nil || ctx.Err() != nil || time.Now().After(deadline) {
			return conn, err
		}
	}
}

// forward sends a call and relays what comes back. It sends it again only
// after a 401, which the server gives before it reads the call.
func (b *bridge) forward(ctx context.Context, call *message, line []byte) error {
	var token string
	for range maxTokensTried {
		var err error
		if token, err = b.tokenFor(ctx, call, token); err != nil {
			return notSent(err)
		}
		response, err := b.post(ctx, call, line, token)
		if err != nil {
			return err
		}
		if response.StatusCode != http.StatusUnauthorized {
			defer response.Body.Close()
			return b.relay(call, response)
		}
		response.Body.Close()
	}
	return notSent(errors.New("the server refuses even a new token; a proxy before it must pass the Authorization header on"))
}

func (b *bridge) tokenFor(ctx context.Context, call *message, rejected string) (string, error) {
	// Clients give up at 60 s, and a late sign-in must not start a payment that nobody is waiting for.
	if call.Method == protocol.MethodToolsCall {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, toolCallWait, errors.New("the owner has yet to sign in; ask them to look at their browser, then call again"))
		defer cancel()
	}
	return b.credential.token(ctx, rejected)
}

func (b *bridge) post(ctx context.Context, call *message, line []byte, token string) (*http.Response, error) {
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, b.Site.URL(oauth.ResourcePath), bytes.NewReader(line))
	if err != nil {
		return nil, notSent(err)
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	b.describe(request.Header, call)

	response, err := b.client.Do(request)
	switch {
	case err == nil:
		return response, nil
	case connected.Load():
		return nil, unknown(err)
	}
	return nil, notSent(unreachable(b.Site, err))
}

// describe sets the headers that the call's protocol version asks for.
func (b *bridge) describe(header http.Header, call *message) {
	version := call.params().Meta.Version
	if negotiated := b.negotiated.Load(); version == "" && negotiated != nil && call.Method != protocol.MethodInitialize {
		version = *negotiated
	}
	if version != "" {
		header.Set(protocol.HeaderProtocolVersion, version)
	}
	if !protocol.RequiresStandardHeaders(version) {
		return
	}
	header.Set(protocol.HeaderMethod, string(call.Method))
	if name, ok := protocol.ExtractHeaderName(call.Method, call.Params); ok {
		encoded, _ := protocol.EncodeHeaderValue(name)
		header.Set(protocol.HeaderName, encoded)
	}
}

// relay passes the server's answer on, whatever its status: a 403's body is the refusal that the agent should read.
func (b *bridge) relay(call *message, response *http.Response) error {
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return b.relayEvents(call, response.Body)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxMessageBytes))
	switch {
	case err != nil:
		return unknown(err)
	case b.deliver(call, body), !call.isRequest() && response.StatusCode/100 == 2:
		return nil
	case response.StatusCode/100 == 4:
		return notSent(statusError(response.Status, body))
	}
	// A proxy says 502 or 504 just as readily after the server has acted.
	return unknown(statusError(response.Status, body))
}

func (b *bridge) relayEvents(call *message, stream io.Reader) error {
	for event, err := range sse.Read(stream, &sse.ReadConfig{MaxEventSize: maxMessageBytes}) {
		if err != nil {
			return unknown(err)
		}
		if b.deliver(call, []byte(event.Data)) {
			return nil
		}
	}
	return unknown(errors.New("the server's stream ended early"))
}

// deliver writes data to the client if it is JSON-RPC, and reports whether it answered the call.
func (b *bridge) deliver(call *message, data []byte) bool {
	var m message
	if json.Unmarshal(data, &m) != nil {
		return false
	}
	if m.JSONRPC == protocol.JSONRPC_VERSION && m.Method != "" {
		b.write(m)
		return false
	}
	if !m.isAnswer() || !call.isRequest() {
		return false
	}
	var settled struct{ ProtocolVersion string }
	if call.Method == protocol.MethodInitialize && json.Unmarshal(m.Result, &settled) == nil {
		b.negotiated.Store(&settled.ProtocolVersion)
	}
	// An answer to a call that the server could not read has no id, and the client would wait for ever.
	m.ID = call.ID
	b.write(m)
	return true
}
