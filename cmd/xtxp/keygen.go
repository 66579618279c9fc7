package main

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/xtxp/xtxp/session"
)

func keygenCommand() *cobra.Command {
	var show bool
	cmd := &cobra.Command{
		Use:   "keygen [--show] FILE",
		Short: "Make a key, and print its public half",
		Long: `Keygen writes a new Ed25519 private key to FILE, as PKCS #8 in PEM, and prints
the public key, which is what others grant access to. It overwrites nothing.`,
		Example: "  xtxp keygen ben.key\n  xtxp keygen --show ben.key",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			get := createKey
			if show {
				get = readKey
			}
			key, err := get(args[0])
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), session.KeyOf(key))
			return err
		},
	}
	cmd.Flags().BoolVar(&show, "show", false, "print the public key of an existing FILE")
	return cmd
}

// createKey links a finished file into place, so that a crash leaves no half of
// a key, and two processes do not make two.
func createKey(path string) (ed25519.PrivateKey, error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".key") // only its owner can read it
	if err != nil {
		return nil, err
	}
	defer os.Remove(f.Name())
	if err := errors.Join(pem.Encode(f, &pem.Block{Type: "PRIVATE KEY", Bytes: der}), f.Sync(), f.Close()); err != nil {
		return nil, err
	}
	if err := os.Link(f.Name(), path); err != nil {
		return nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	}
	return key, nil
}

func readKey(path string) (ed25519.PrivateKey, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if block, _ := pem.Decode(data); block != nil {
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		if key, ok := parsed.(ed25519.PrivateKey); ok {
			return key, nil
		}
	}
	return nil, fmt.Errorf("%s is not an Ed25519 private key in PEM, as xtxp keygen writes", path)
}
