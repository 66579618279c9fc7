package main

import (
	"fmt"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"github.com/xtxp/xtxp/internal/net/hostconn"
	"github.com/xtxp/xtxp/session"
)

const defaultTokenLife = 24 * time.Hour

func tokenCommand() *cobra.Command {
	var r remote
	var level string
	var life time.Duration
	var asURL bool
	cmd := &cobra.Command{
		Use:   "token --key FILE [--level read|write] [--expires DURATION] URL",
		Short: "Sign a token for a client that has no key",
		Long: `Token prints a token with which a browser or any Yjs client acts as your key on
one session, at that level or your own if that is lower. It needs no connection.

A token cannot be withdrawn alone: it ends when it expires, or when its key
loses access. Sign with a key of their own for people you may want to revoke.`,
		Example: "  xtxp token --key ben.key --level write --url ws://127.0.0.1:7070/drawing.svg",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			token := session.Token{Expires: time.Now().Add(life)}
			err := token.Level.UnmarshalText([]byte(level))
			if err != nil || token.Level == session.None || life <= 0 {
				return usagef("--level must be read or write, and --expires above zero")
			}
			if err := r.loadKey(true); err != nil {
				return err
			}
			token.Session, err = (hostconn.Config{URL: args[0], HostName: r.options.HostName}).Address()
			if err != nil {
				return err
			}
			text := token.Sign(r.options.Key)
			if asURL {
				u, _ := url.Parse(args[0]) // Address has checked it
				u.RawQuery = "token=" + text
				text = u.String()
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), text)
			return err
		},
	}
	r.addIdentityFlags(cmd.Flags())
	cmd.Flags().StringVar(&level, "level", "read", "read or write")
	cmd.Flags().DurationVar(&life, "expires", defaultTokenLife, "how long the token lasts")
	cmd.Flags().BoolVar(&asURL, "url", false, "print the URL with the token in it")
	cmd.Flags().BoolVar(&asURL, "link", false, "the same as --url")
	cmd.Flags().Lookup("link").Hidden = true
	return cmd
}
