// Package bridge forwards JSON-RPC from a client that speaks only stdio to a
// server's MCP endpoint. It has no tools of its own, and repeats no call that
// the server may have acted on.
package bridge

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	protocol "github.com/mark3labs/mcp-go/mcp"

	"purser/app/api/oauth"
	"purser/app/base/weburl"
)

const (
	// maxMessageBytes is well above the server's own limit, so that a call
	// which is merely too big is refused under its own id.
	maxMessageBytes = 4 << 20
	maxInFlight     = 256
)

var errCancelled = errors.New("the client cancelled the call")

// Options says where to forward to, and as whom.
type Options struct {
	Site weburl.Site
	// Token is a personal token. Without one, the bridge signs in by OAuth.
	Token string
	// Folder keeps the OAuth tokens.
	Folder string
	// Show puts a sign-in link before the owner. It must not block.
	Show func(link string)
	Log  *slog.Logger
}

// ParseAddress reads a server's address, with or without the endpoint's path.
func ParseAddress(address string) (weburl.Site, error) {
	site, err := weburl.ParseSite(strings.TrimSuffix(strings.TrimRight(address, "/"), oauth.ResourcePath))
	if err != nil {
		return site, fmt.Errorf("the server's address %w", err)
	}
	return site, nil
}

type bridge struct {
	Options
	client     *http.Client
	credential credential
	// negotiated is the version that initialize settled on. Newer clients name theirs in each call.
	negotiated atomic.Pointer[string]

	outMu sync.Mutex
	out   *json.Encoder

	calls      sync.WaitGroup
	inFlightMu sync.Mutex
	inFlight   map[*message]context.CancelCauseFunc
}

// Run forwards each line of in, and writes the answers to out. It returns once
// in has ended, or ctx has, and every call has its answer.
func Run(ctx context.Context, options Options, in io.Reader, out io.Writer) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	b := &bridge{Options: options, client: newClient(), out: json.NewEncoder(out), inFlight: map[*message]context.CancelCauseFunc{}}
	b.out.SetEscapeHTML(false)
	b.credential = personalToken(options.Token)
	if options.Token == "" {
		b.credential = newGrant(ctx, options, b.client)
	}
	defer b.calls.Wait()

	lines, ended := make(chan []byte), make(chan error, 1)
	go func() { ended <- b.read(ctx, in, lines) }()
	for {
		select {
		case line := <-lines:
			b.accept(ctx, line)
		case err := <-ended:
			return err
		case <-ctx.Done():
			return nil
		}
	}
}

// read sends on each line of in, and refuses those that are too long.
func (b *bridge) read(ctx context.Context, in io.Reader, lines chan<- []byte) error {
	reader := bufio.NewReaderSize(in, maxMessageBytes)
	for {
		line, err := reader.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			b.write(failure(noID, protocol.INVALID_REQUEST, notSent(fmt.Errorf("a message must be under %d MB", maxMessageBytes>>20))))
		}
		for errors.Is(err, bufio.ErrBufferFull) {
			line = nil
			_, err = reader.ReadSlice('\n')
		}
		if line = bytes.TrimSpace(line); len(line) > 0 {
			select {
			case lines <- bytes.Clone(line):
			case <-ctx.Done():
				return nil
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading from the client: %w", err)
		}
	}
}

// accept starts a call. It never waits for one, so a long-poll holds up nothing.
func (b *bridge) accept(ctx context.Context, line []byte) {
	call := new(message)
	switch err := json.Unmarshal(line, call); {
	case !json.Valid(line):
		b.write(failure(noID, protocol.PARSE_ERROR, notSent(fmt.Errorf("the line is not JSON: %w", err))))
		return
	case err != nil, call.Method == "" && !call.isAnswer():
		b.write(failure(call.ID, protocol.INVALID_REQUEST, notSent(errors.New("each line must be one JSON-RPC message, not a batch"))))
		return
	case call.Method == "notifications/cancelled":
		// The server follows only the HTTP request, so ending that is the whole of it.
		b.cancel(call.params().RequestID)
		return
	}

	b.inFlightMu.Lock()
	defer b.inFlightMu.Unlock()
	if len(b.inFlight) == maxInFlight {
		b.fail(call, notSent(fmt.Errorf("%d calls are already waiting for their answers", maxInFlight)))
		return
	}
	ctx, cancel := context.WithCancelCause(ctx)
	b.inFlight[call] = cancel
	b.calls.Go(func() {
		defer cancel(nil)
		if err := b.forward(ctx, call, line); err != nil && !errors.Is(context.Cause(ctx), errCancelled) {
			b.fail(call, err)
		}
		b.inFlightMu.Lock()
		defer b.inFlightMu.Unlock()
		delete(b.inFlight, call)
	})
}

func (b *bridge) cancel(id json.RawMessage) {
	b.inFlightMu.Lock()
	defer b.inFlightMu.Unlock()
	for call, cancel := range b.inFlight {
		if call.isRequest() && bytes.Equal(call.ID, id) {
			cancel(errCancelled)
		}
	}
}

func (b *bridge) fail(call *message, err error) {
	b.Log.Warn("a call failed", "method", call.Method, "error", err)
	if call.isRequest() {
		b.write(failure(call.ID, protocol.INTERNAL_ERROR, err))
	}
}

func (b *bridge) write(m message) {
	b.outMu.Lock()
	defer b.outMu.Unlock()
	if err := b.out.Encode(m); err != nil {
		b.Log.Warn("an answer did not reach the client", "error", err)
	}
}
