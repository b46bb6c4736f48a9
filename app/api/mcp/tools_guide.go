package mcp

import (
	"context"

	"purser/app/api/rules"
	"purser/app/core/identity"
	"purser/app/core/operation"
)

// guideTools tell an agent what to do next, whatever the flow.
func (s *Server) guideTools() []Tool {
	return []Tool{
		define(Tool{
			Name: "get_skill_manifest", Title: "Wallet rules", Access: Access{Walletless: true},
			Description: "Get the rules for using this wallet. Call it once per session, with include_rules true, before the first purchase.",
		}, s.getSkillManifest),
		define(Tool{
			Name: "get_operation", Title: "Read or wait on an Operation",
			Description: "Read an Operation. With maxWaitSeconds it waits for the owner or a provider, and returns as soon as anything changes. " +
				"Use it after a timeout instead of starting again. It never pays. Only SUCCEEDED and FAILED are final.",
		}, s.getOperation),
	}
}

func (s *Server) guideResources() []Resource {
	return []Resource{{
		URI: rules.URI, Name: "Wallet rules", MIMEType: "text/markdown", Access: Access{Walletless: true},
		Description: "How to use this wallet safely. Read once per session.",
		read:        func(context.Context, identity.Caller, string) (string, error) { return rules.Markdown, nil },
	}, {
		URI: operation.URIPrefix + "{operationId}", Name: "Operation", MIMEType: "application/json",
		Description: "An Operation as it stands, as get_operation returns it.",
		read: func(ctx context.Context, caller identity.Caller, operationID string) (string, error) {
			view, err := s.getOperation(ctx, caller, operationInput{OperationID: operationID})
			return string(encode(view)), err
		},
	}}
}

type manifestInput struct {
	SkillVersion string `json:"skill_version,omitempty" doc:"The version in your installed SKILL.md, if you have one. Do not guess."`
	IncludeRules bool   `json:"include_rules,omitempty"`
}

// Manifest is the result of get_skill_manifest.
type Manifest struct {
	CurrentVersion      string `json:"current_version"`
	MinSupportedVersion string `json:"min_supported_version"`
	Status              string `json:"status"`
	RulesResource       string `json:"rules_resource"`
	Notes               string `json:"notes"`
	Rules               string `json:"rules,omitempty"`
}

func (s *Server) getSkillManifest(_ context.Context, _ identity.Caller, in manifestInput) (Manifest, error) {
	status, advice := rules.Status(in.SkillVersion)
	manifest := Manifest{
		CurrentVersion: rules.Version, MinSupportedVersion: rules.MinVersion, Status: status, RulesResource: rules.URI,
		Notes: advice + " The skill is at " + s.Site.URL("/SKILL.md"),
	}
	if in.IncludeRules {
		manifest.Rules = rules.Markdown
	}
	return manifest, nil
}

type operationInput struct {
	OperationID    string `json:"operationId"`
	MaxWaitSeconds int    `json:"maxWaitSeconds,omitempty" max:"60" doc:"0, the default, reads once."`
}

func (s *Server) getOperation(ctx context.Context, caller identity.Caller, in operationInput) (Envelope, error) {
	wait, leave, err := s.joinWaiters(in.MaxWaitSeconds)
	if err != nil {
		return Envelope{}, err
	}
	defer leave()
	op, unchanged, err := operation.Await(ctx, s.DB, caller, in.OperationID, wait)
	if err == nil && unchanged {
		op.Messages = append(op.Messages, operation.Message{
			Code: "unchanged", Text: "Nothing changed during the wait, and this is not a result. Call get_operation again to keep waiting.",
		})
	}
	return s.envelope(op, err)
}
