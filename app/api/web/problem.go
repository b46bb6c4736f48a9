package web

import (
	"net/http"

	"purser/app/base/fault"
	"purser/app/base/store"
	"purser/app/base/throttle"
	"purser/app/core/owner"
)

const forbidden fault.Code = "forbidden"

var (
	errNoPage    = fault.New(fault.NotFound, "There is no such page.")
	errStaleForm = fault.New(forbidden, "That form was out of date or came from another site, so nothing was changed. Go back, reload the page and try again. Cookies must be on.")
	errNotSetUp  = fault.New("not_set_up", "This wallet is not set up yet. Open the setup link that the server printed when it started: "+
		"look in its terminal, or run docker logs purser. Each start prints a new one.")
)

// fail shows a page with the reason, or logs one that is not safe to show.
func (v *visit) fail(err error) {
	refusal, ok := fault.From(err)
	if !ok {
		if v.ctx().Err() != nil {
			return
		}
		v.server.Log.Error("a page failed", "page", v.r.Pattern, "error", err)
		refusal = fault.New(fault.Internal, "Something went wrong on the server, and its log has the cause. Reload to see whether the change was made.")
		if store.IsFull(err) {
			refusal.Message = "The server's disk is full, so nothing was changed. Make room on it, then try again."
		}
	}
	v.Problem = refusal
	if err := v.render("problem", nil); err != nil {
		http.Error(v.w, refusal.Message, http.StatusInternalServerError)
	}
}

func (v *visit) status() int {
	if v.Problem == nil {
		return http.StatusOK
	}
	switch v.Problem.Code {
	case errNotSetUp.Code:
		return http.StatusOK
	case fault.NotFound:
		return http.StatusNotFound
	case fault.Conflict:
		return http.StatusConflict
	case fault.Internal:
		return http.StatusInternalServerError
	case forbidden, owner.NeedsVerification, owner.WrongCredentials:
		return http.StatusForbidden
	case throttle.TooManyAttempts:
		return http.StatusTooManyRequests
	default:
		return http.StatusBadRequest
	}
}
