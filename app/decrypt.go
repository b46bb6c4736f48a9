package app

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"purser/app/base/seal"
)

func decryptCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "decrypt PRIVATE_KEY_FILE", Short: "Decrypt a card credential read from standard input", Args: cobra.ExactArgs(1),
		Long: "Decrypt a card credential with the RSA key in a PEM file, and print it as JSON.\n" +
			"Standard input is the JSON that get_credential returned, or only its credential.",
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		private, err := seal.ReadPrivateKey(args[0])
		if err != nil {
			return err
		}
		sealed, err := readSealed(cmd.InOrStdin())
		if err != nil {
			return err
		}
		plain, err := seal.Decrypt(private, sealed.Key, sealed.Payload)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", plain)
		return err
	}
	return cmd
}

// sealedCredential is an encrypted credential, or any of the layers that MCP wraps it in.
type sealedCredential struct {
	Key               string            `json:"key"`
	Payload           string            `json:"payload"`
	Credential        *sealedCredential `json:"credential"`
	StructuredContent *sealedCredential `json:"structuredContent"`
	Result            *sealedCredential `json:"result"`
}

func readSealed(input io.Reader) (*sealedCredential, error) {
	var layer *sealedCredential
	// Windows shells put a byte order mark on what they save, and may save UTF-16.
	text := transform.NewReader(input, unicode.BOMOverride(transform.Nop))
	if err := json.NewDecoder(text).Decode(&layer); err != nil {
		return nil, fmt.Errorf("standard input must be the JSON that get_credential returned: %w", err)
	}
	for ; layer != nil; layer = cmp.Or(layer.Credential, layer.StructuredContent, layer.Result) {
		if layer.Key != "" && layer.Payload != "" {
			return layer, nil
		}
	}
	return nil, errors.New("standard input holds no credential with key and payload; one that has card is not encrypted")
}
