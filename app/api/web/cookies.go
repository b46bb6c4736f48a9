package web

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"strings"
	"time"

	"purser/app/base/secret"
)

const (
	sessionCookie = "session"
	// browserCookie is what CSRF tokens are tied to, also before sign-in.
	browserCookie = "browser"
	// markCookie shows that this browser has signed in before.
	markCookie   = "known"
	noticeCookie = "notice"

	year = 365 * 24 * time.Hour
)

// cookieName includes the port, as cookies do not keep two wallets on localhost apart.
func (v *visit) cookieName(name string) string {
	name = "purser" + v.server.Site.Port() + "_" + name
	if v.server.Site.IsHTTPS() {
		return "__Host-" + name
	}
	return name
}

func (v *visit) cookie(name string) string {
	cookie, err := v.r.Cookie(v.cookieName(name))
	if err != nil {
		return ""
	}
	return cookie.Value
}

// setCookie removes the cookie if lifetime is negative.
func (v *visit) setCookie(name, value string, lifetime time.Duration) {
	http.SetCookie(v.w, &http.Cookie{
		Name: v.cookieName(name), Value: value, Path: "/", MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, Secure: v.server.Site.IsHTTPS(), SameSite: http.SameSiteLaxMode,
	})
}

func (v *visit) browserID() string {
	browser := v.cookie(browserCookie)
	if browser == "" {
		browser = rand.Text()
		v.setCookie(browserCookie, browser, year)
	}
	return browser
}

// CSRF is the token that this browser's forms must carry.
func (v *visit) CSRF() string { return v.server.Key.Sign("csrf", v.browser, v.session) }

// notify leaves a line for the next page to show. It is signed, so no one else can put words there.
func (v *visit) notify(notice string) {
	if notice != "" {
		v.setCookie(noticeCookie, v.server.Key.Sign("notice", notice)+"."+url.QueryEscape(notice), time.Minute)
	}
}

func (v *visit) takeNotice() string {
	signature, escaped, found := strings.Cut(v.cookie(noticeCookie), ".")
	// A page refreshing itself in another tab must not use the notice up.
	if !found || v.r.Header.Get("Purser-Refresh") != "" {
		return ""
	}
	v.setCookie(noticeCookie, "", -time.Second)
	notice, _ := url.QueryUnescape(escaped)
	if !secret.Equal(signature, v.server.Key.Sign("notice", notice)) {
		return ""
	}
	return notice
}
