package web_test

import (
	"net/http"
	"net/url"
	"path"
	"regexp"
	"testing"

	. "purser/app/apptest"
	"purser/app/apptest/sample"
)

var formAction = regexp.MustCompile(`action="(/app/[^"]+_[^"]+)"`)

func TestAnotherOwnerSeesAndChangesNothing(t *testing.T) {
	t.Parallel()
	w := sample.Month(t)
	w.AskForEverything()
	other := w.Invite(w.Owner, "Second", "USD")
	_, fields, err := other.Get("/app").Form("Add funds")
	Must(t, err)
	fields = url.Values{"csrf": fields["csrf"], "password": {Password}, "total_limit": {"1"}, "change": {"remove"}}
	before, refused := w.Owner.Get("/app").Text(), 0

	w.Pages["review"] = "/app/review"
	for name, link := range w.Pages {
		if name != "review" {
			Equal(t, name+", to another owner", other.Get(link).Status, http.StatusNotFound)
		}
		Equal(t, name+", to a stranger", w.Stranger().Get(link).URL.Path, "/app/sign-in")
		for _, action := range formAction.FindAllStringSubmatch(w.Owner.Get(link).Body, -1) {
			for _, decision := range []string{"approve", "reject", "allow", "deny", "charged"} {
				fields.Set("decision", decision)
				answer, err := other.Post(t.Context(), action[1], fields)
				Must(t, err)
				Equal(t, action[1]+" is refused", answer.Status/100, 4)
				refused++
			}
		}
	}
	Equal(t, "forms were tried", refused > 50, true)
	Equal(t, "the first owner's home", w.Owner.Get("/app").Text(), before)

	agentID := path.Base(w.Pages["connection"])
	for _, link := range []string{
		"/app", "/app/review", "/app/audit", "/app/audit?agent=" + agentID,
		"/app/statement?type=ledger", "/app/statement?agent=" + agentID, "/app/statement.csv", "/app/statement.csv?agent=" + agentID,
	} {
		lacks(t, other.Get(link).Text(), "Claude Code", "Codex", "execute_payment", "sandbox-shop", "Sandbox Shop", "LHR")
	}
}
