package web

import (
	"context"
	"maps"
	"net/url"

	"purser/app/base/fault"
	"purser/app/base/label"
	"purser/app/base/store"
	"purser/app/core/audit"
	"purser/app/core/owner"
)

// form shows the page again, with the reason and what was typed, if submit is refused.
func form(submit, show handler) handler {
	return func(v *visit) error {
		err := submit(v)
		if refusal, ok := fault.From(err); ok {
			v.Problem = refusal
			return show(v)
		}
		return err
	}
}

// change makes an audited change as the signed-in owner.
func (v *visit) change(action string, fn func(*store.Tx, owner.Actor) error) error {
	return v.act(action, func(ctx context.Context, actor owner.Actor) error {
		return v.server.DB.Write(ctx, func(tx *store.Tx) error { return fn(tx, actor) })
	})
}

// act tries a change on the cookie alone, and verifies the owner only if the
// change asks for it. So narrowing is one click, and is never throttled.
func (v *visit) act(action string, fn func(context.Context, owner.Actor) error) error {
	ctx, act := audit.Begin(v.ctx(), v.server.DB, audit.Entry{WalletID: v.Actor.WalletID, Action: action, Subject: label.Cut(v.r.PathValue("id"), 40)})
	err := fn(ctx, v.Actor)
	if fault.Is(err, owner.NeedsVerification) {
		var verified owner.Actor
		if verified, err = v.server.Owners.Verify(v.ctx(), v.Actor, v.proof()); err == nil {
			err = fn(ctx, verified)
		}
	}
	if auditErr := act.End(ctx, err); auditErr != nil {
		return auditErr
	}
	return err
}

func (v *visit) proof() owner.Proof {
	return owner.Proof{
		Password: v.field("password"), Assertion: v.field("assertion"),
		Binding: binding(v.Here(), v.r.PostForm), BrowserMark: v.cookie(markCookie),
	}
}

// binding is all that a form says and where it goes. A passkey's answer is good for that alone.
func binding(target string, fields url.Values) string {
	said := maps.Clone(fields)
	said.Del("assertion")
	return target + "\n" + said.Encode()
}

// done ends a form that worked.
func (v *visit) done(err error, to, notice string) error {
	if err != nil {
		return err
	}
	v.notify(notice)
	return v.redirect(to)
}

// Typed returns what was typed into a field of a refused form, and otherwise fallback.
func (v *visit) Typed(name, fallback string) string {
	if v.r.PostForm.Has(name) {
		return v.field(name)
	}
	return fallback
}

// Sent reports whether this page answers a refused form that has the field.
func (v *visit) Sent(name string) bool { return v.r.PostForm.Has(name) }
