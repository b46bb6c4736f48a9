package e2e

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"purser/app/api/mcp"
	"purser/app/apptest"
	"purser/app/drive"
)

// proxyTo passes requests on in plain HTTP, with their Host.
func proxyTo(p *process) http.HandlerFunc {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: p.Address})
	return func(w http.ResponseWriter, r *http.Request) {
		// The body is read first, because net/http closes it once the answer begins. A proxy that was still reading it
		// would drop its connection to the server, and cut the answer off.
		body, err := io.ReadAll(r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		proxy.ServeHTTP(w, r)
	}
}

// serveBehindTLS starts a server whose public_url is a TLS proxy at https://wallet.test, and a browser that trusts it.
func serveBehindTLS(t *testing.T) (*process, *tab) {
	t.Helper()
	front := httptest.NewUnstartedServer(nil)
	t.Cleanup(front.Close)
	_, port, _ := net.SplitHostPort(front.Listener.Addr().String())
	p := serve(t, "PUBLIC_URL=https://wallet.test:"+port)
	front.Config.Handler, front.EnableHTTP2 = proxyTo(p), true
	front.StartTLS()

	certificate, roots := front.Certificate(), x509.NewCertPool()
	roots.AddCert(certificate)
	p.Transport.TLSClientConfig = &tls.Config{RootCAs: roots, ServerName: certificate.DNSNames[0]}
	p.Transport.DialContext = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, front.Listener.Addr().String())
	}
	key := sha256.Sum256(certificate.RawSubjectPublicKeyInfo)
	return p, chromium(t, chromedp.Flag("ignore-certificate-errors-spki-list", base64.StdEncoding.EncodeToString(key[:])))
}

func TestTheWholeFlowWorksBehindATLSProxy(t *testing.T) {
	t.Parallel()
	p, browser := serveBehindTLS(t)
	browser.setUpWithPasskey(p.Site)
	cookies := devtools(browser, network.GetCookies, network.GetCookiesParams{}).Cookies
	apptest.Equal(t, "cookies were set", len(cookies) > 0, true)
	for _, cookie := range cookies {
		apptest.Equal(t, cookie.Name+" is Secure", cookie.Secure, true)
	}

	session := connectGoSDK(t, p.Site, statelessEra, serveAgentPage(t)+"/callback", func(link string) string {
		browser.open(link)
		browser.press("Allow", nil)
		return browser.location()
	})
	prepared := goSDKCall[mcp.Envelope](t, session, "prepare_payment", drive.Args{"merchantId": "sandbox-shop", "amount": 42_00, "currency": "USD"})
	waiting := goSDKCall[mcp.Envelope](t, session, "execute_payment", drive.ThreeIDs(prepared))
	apptest.Contains(t, apptest.Link(t, waiting), p.URL+"/app/")

	apptest.Equal(t, "the approval page", browser.open(apptest.Link(t, waiting)), http.StatusOK)
	browser.press("Approve", nil)
	paid := goSDKCall[mcp.Envelope](t, session, "get_operation", drive.Args{"operationId": waiting.OperationID, "maxWaitSeconds": 60})
	apptest.Equal(t, "the payment", string(paid.Status), "SUCCEEDED")
	browser.open(p.URL + "/app")
	browser.shows("$9,958.00")
}
