package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"purser/app/api/mcp"
	. "purser/app/apptest"
	"purser/app/drive"
	"purser/app/flow/browserpay"
)

func cardReport(card mcp.Issuance, outcome string) drive.Args {
	return drive.Args{
		"orderId": card.Resources.PaymentOrderID, "paymentExecutionDetailId": card.Resources.PaymentDetailID, "operationId": card.OperationID, "outcome": outcome,
	}
}

func TestChromiumPaysAtTheShopWithAnIssuedCard(t *testing.T) {
	b := chromium(t)
	s := Start(t)
	agent := s.SetUp("USD").Connect(AutoPay("100", "", ""))
	checkOutMug := func() {
		b.open(s.URL + "/shop/products/mug")
		b.press("Add to cart", nil)
		b.press("Check out", nil)
		b.shows("Sandbox.", "$24.44")
	}
	cardFor := func(amount int64) mcp.Issuance {
		return Call[mcp.Issuance](agent, "get_credential", drive.Args{"merchantUrl": b.location(), "amount": amount, "currency": "USD"})
	}
	submit := func(card mcp.Issuance, wantStatus int, wantText string) {
		t.Helper()
		c := card.Credential.Card
		Equal(t, "the shop's status", b.press("Place order", drive.Fields{
			"email": "buyer@example.com", "address": "1 Main Street", "city": "Springfield", "country": "US",
			"card_number": c.Number, "card_expiry": c.Expiry, "card_cvc": c.SecurityCode,
		}), wantStatus)
		b.shows(wantText)
	}

	checkOutMug()
	small := cardFor(24_43)
	submit(small, http.StatusPaymentRequired, "more than this card allows")
	Must(t, agent.Try("confirm_result", cardReport(small, "FAILED")))

	expired := cardFor(24_44)
	s.Skip(10 * time.Minute)
	submit(expired, http.StatusPaymentRequired, "This card has expired")

	card := cardFor(24_44)
	submit(card, http.StatusOK, "Paid $24.44 by card")
	checkOutMug()
	submit(card, http.StatusPaymentRequired, "already been used")
	Equal(t, "the report", Call[browserpay.Receipt](agent, "confirm_result", cardReport(card, "SUCCEEDED")).Status, "SUCCEEDED")
	agent.HasMoney(10_000_00-24_44, 0)
}

// browserPaySample is the first block of code in this language in docs/browser-pay.md.
func browserPaySample(t *testing.T, language string) string {
	return regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindStringSubmatch(ReadFile(t, "docs/browser-pay.md"))[1]
}

// documentedKeys makes agent.pem and agent.pub as the docs say, and returns their folder.
func documentedKeys(t *testing.T) string {
	Program(t, "openssl")
	makeKeys := exec.CommandContext(t.Context(), Program(t, "sh"), "-ec", browserPaySample(t, "sh"))
	makeKeys.Dir = t.TempDir()
	stdoutOf(t, makeKeys)
	return makeKeys.Dir
}

func TestAnEncryptedCardOpensAsTheDocsSay(t *testing.T) {
	folder := documentedKeys(t)
	privateKey, script := filepath.Join(folder, "agent.pem"), filepath.Join(folder, "decrypt.mjs")
	s := Start(t)
	agent := s.SetUp("USD").Connect(AutoPay("100", "", ""))
	facts := drive.Args{"merchantUrl": "https://shop.example.com/checkout", "amount": 12_50, "currency": "USD"}
	plain := Call[mcp.Issuance](agent, "get_credential", facts).Credential.Plain
	s.Restart("BROWSER_PAY_REQUIRE_ENCRYPTION=true", fmt.Sprintf("BROWSER_PAY_PUBLIC_KEYS=[{client_id: local, file: '%s'}]", filepath.Join(folder, "agent.pub")))
	result := string(Call[json.RawMessage](agent, "get_credential", facts))
	if strings.Contains(result, plain.Card.Number) || strings.Contains(result, "securityCode") {
		t.Fatalf("the card is in the clear: %s", result)
	}
	opens := func(t *testing.T, cmd *exec.Cmd, input string) {
		t.Helper()
		cmd.Stdin = strings.NewReader(input)
		var decrypted *browserpay.Plain
		Must(t, json.Unmarshal([]byte(stdoutOf(t, cmd)), &decrypted))
		Equal(t, "the decrypted credential", decrypted, plain)
	}

	t.Run("WebCrypto", func(t *testing.T) {
		Must(t, os.WriteFile(script, []byte(browserPaySample(t, "js")), 0o600))
		node := nodeScript(t, "", privateKey)
		node.Args[1] = script
		opens(t, node, result)
	})
	t.Run("purser decrypt", func(t *testing.T) {
		var parts struct{ Credential json.RawMessage }
		Must(t, json.Unmarshal([]byte(result), &parts))
		for _, input := range []string{result, string(parts.Credential), "\ufeff" + `{"result":{"structuredContent":` + result + "}}\r\n"} {
			opens(t, command(t, nil, "decrypt", privateKey), input)
		}
		for why, run := range map[string][2]string{
			"not encrypted for this private key": {filepath.Join(documentedKeys(t), "agent.pem"), result},
			"right kind of RSA key":              {filepath.Join(folder, "agent.pub"), result},
			"payload is damaged":                 {privateKey, strings.Replace(result, `"payload":"`, `"payload":"AAAA`, 1)},
			"holds no credential":                {privateKey, `{"credential":{"card":{}}}`},
			"must be the JSON":                   {privateKey, ""},
		} {
			cmd := command(t, nil, "decrypt", run[0])
			cmd.Stdin = strings.NewReader(run[1])
			output, _ := cmd.CombinedOutput()
			Contains(t, string(output), why)
			Equal(t, "the exit status", cmd.ProcessState.ExitCode(), 1)
		}
	})
}
