package e2e

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/cdproto/webauthn"
	"github.com/chromedp/chromedp"

	"purser/app/apptest"
	"purser/app/drive"
)

// stepPatience bounds one step in a browser or an outside program. No test passes by being quick.
const stepPatience = 2 * time.Minute

// tab is a page in headless Chromium. Its methods end the test on anything unexpected,
// and a script error or a Content-Security-Policy violation fails it.
type tab struct {
	t   testing.TB
	ctx context.Context
}

// chromium starts a browser with an empty profile. It can reach only loopback, where names under .test also lead.
func chromium(t testing.TB, options ...chromedp.ExecAllocatorOption) *tab {
	t.Helper()
	ctx, cancel := chromedp.NewExecAllocator(context.Background(), slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(apptest.Program(t, "chromium", "chromium-browser", "google-chrome")),
		chromedp.DisableGPU,
		chromedp.WindowSize(1280, 900),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"),
	}, options)...)
	t.Cleanup(cancel)
	return attach(ctx, t)
}

func attach(parent context.Context, t testing.TB, options ...chromedp.ContextOption) *tab {
	t.Helper()
	ctx, cancel := chromedp.NewContext(parent, options...)
	var watcher sync.WaitGroup
	t.Cleanup(func() {
		_ = chromedp.Cancel(ctx)
		cancel()
		watcher.Wait()
	})
	apptest.Must(t, chromedp.Do(ctx))
	console := chromedp.Console(ctx)
	watcher.Go(func() {
		for message, err := range console {
			if err == nil && isFault(message) {
				t.Errorf("Chromium's console, at %s: %s", message.URL, message.Text)
			}
		}
	})
	return &tab{t, ctx}
}

// isFault excuses only a 4xx answer that is not an asset's: that is how a page refuses a form.
func isFault(message chromedp.ConsoleMessage) bool {
	refusal := message.Source == "network" && strings.Contains(message.Text, "status of 4") && !strings.Contains(message.URL, "/static/")
	return message.IsException() || message.Type == "error" && !refusal
}

// inTab runs any chromedp action.
func inTab[T any](b *tab, what string, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, stepPatience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		b.t.Fatalf("%s: %v\nThe page says: %s", what, err, b.text())
	}
	return result
}

// devtools sends any DevTools command.
func devtools[P, R any](b *tab, command cdp.Command[P, R], params P) R {
	b.t.Helper()
	return inTab(b, command.Method, func(ctx context.Context, _ *chromedp.Target) (R, error) { return chromedp.Call(ctx, command, params) })
}

// evaluate returns the value of a script, awaited. The page's CSP does not apply to the script's own text.
func evaluate[T any](b *tab, script string) T {
	b.t.Helper()
	return inTab(b, "running a script", chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
}

// open loads a URL, and returns its status.
func (b *tab) open(link string) int {
	b.t.Helper()
	return int(inTab(b, "opening "+link, chromedp.NavigateResponse(link)).Status)
}

// fill types into the first field of each name. A checkbox or a radio button with the given value is clicked.
func (b *tab) fill(fields drive.Fields) {
	b.t.Helper()
	// Choices come first, since one may reveal the fields to type in.
	var typing []chromedp.Action[chromedp.Void]
	for name, value := range fields {
		field := chromedp.CSS(fmt.Sprintf("[name=%q]", name))
		switch inTab(b, "finding "+name, chromedp.JavascriptAttribute[string](field, "type")) {
		case "checkbox", "radio":
			inTab(b, "choosing "+name, chromedp.Click(chromedp.CSS(fmt.Sprintf("%s[value=%q], %[1]s:not([value])", field, value))))
		case "select-one":
			inTab(b, "choosing "+name, chromedp.SetValue(field, value))
		default:
			empty := chromedp.Evaluate[chromedp.Void](fmt.Sprintf(`document.querySelector(%q).value = ""`, field))
			typing = append(typing, empty, chromedp.SendKeys(field, value))
		}
	}
	inTab(b, "typing", chromedp.Steps(typing...))
}

func labelled(label string) chromedp.Search {
	return chromedp.Search(fmt.Sprintf("(//button|//a|//summary)[normalize-space()=%q][1]", label))
}

// click clicks the first button or link with this label, and waits for nothing.
func (b *tab) click(label string) {
	b.t.Helper()
	inTab(b, "clicking "+label, chromedp.Click(labelled(label)))
}

// press fills in fields, clicks a button or link, and returns the status of the page that it leads to.
func (b *tab) press(label string, fields drive.Fields) int {
	b.t.Helper()
	b.fill(fields)
	return int(inTab(b, "pressing "+label, func(ctx context.Context, _ *chromedp.Target) (*network.Response, error) {
		return chromedp.RunResponse(ctx, chromedp.Click(labelled(label)))
	}).Status)
}

// popup clicks something that opens a window, and returns that window.
func (b *tab) popup(label string) *tab {
	b.t.Helper()
	opened := chromedp.WaitNewTarget(b.ctx, func(info *target.Info) bool { return info.URL != "" })
	b.click(label)
	select {
	case id := <-opened:
		return attach(b.ctx, b.t, chromedp.WithTargetID(id))
	case <-time.After(stepPatience):
		b.t.Fatalf("%s opened no window", label)
		return nil
	}
}

// text is what a person would read. It is empty between two pages.
func (b *tab) text() string {
	ctx, cancel := context.WithTimeout(b.ctx, stepPatience)
	defer cancel()
	text, _ := chromedp.Run(ctx, chromedp.Evaluate[string]("document.body.innerText"))
	return strings.Join(strings.Fields(text), " ")
}

// shows waits until the page says every part.
func (b *tab) shows(parts ...string) {
	b.t.Helper()
	for _, part := range parts {
		for deadline := time.Now().Add(stepPatience); !strings.Contains(b.text(), part); time.Sleep(20 * time.Millisecond) {
			if time.Now().After(deadline) {
				b.t.Fatalf("%q is missing from: %s", part, b.text())
			}
		}
	}
}

func (b *tab) location() string {
	b.t.Helper()
	return inTab(b, "reading the address", chromedp.Location())
}

// screenshot saves the whole page as NAME.png. To keep it, run go test with -artifacts -outputdir FOLDER.
func (b *tab) screenshot(name string) {
	b.t.Helper()
	picture := inTab(b, "taking a screenshot", chromedp.FullScreenshot(100))
	apptest.Must(b.t, os.WriteFile(filepath.Join(b.t.ArtifactDir(), name+".png"), picture, 0o600))
}

// authenticator plugs in a virtual security key whose user always verifies. It serves this tab alone.
func (b *tab) authenticator() webauthn.AuthenticatorID {
	b.t.Helper()
	devtools(b, webauthn.Enable, webauthn.EnableParams{})
	return devtools(b, webauthn.AddVirtualAuthenticator, webauthn.AddVirtualAuthenticatorParams{Options: &webauthn.VirtualAuthenticatorOptions{
		Protocol: webauthn.AuthenticatorProtocolCtap2, Transport: webauthn.AuthenticatorTransportUsb,
		HasResidentKey: true, HasUserVerification: true, IsUserVerified: true, AutomaticPresenceSimulation: true,
	}}).AuthenticatorID
}

// setUp opens the first wallet as the owner "Admin", and ends on the home page.
func (b *tab) setUp(site *apptest.Site) {
	b.t.Helper()
	b.open(site.SetupLink)
	b.press("Open the wallet", apptest.WithPassword(drive.Fields{"name": "Admin"}))
	b.shows("Your wallet is open.")
}

// signIn opens a page that asks "Admin" to sign in, and does so with the password.
func (b *tab) signIn(link string) {
	b.t.Helper()
	b.open(link)
	b.press("Sign in", apptest.WithPassword(drive.Fields{"name": "Admin"}))
}

func keepsArtifacts() bool { return flag.Lookup("test.artifacts").Value.String() == "true" }
