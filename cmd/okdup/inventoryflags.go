package main

import (
	"context"

	"github.com/urfave/cli/v2"

	"github.com/okdup/okdup/internal/remote"
	"github.com/okdup/okdup/inventory"
)

func inventoryFlag() cli.Flag {
	return &cli.StringSliceFlag{
		Name:        "inventory",
		Aliases:     []string{"i", "inventory-file"},
		Usage:       "read the Ansible inventory `FILE` or folder",
		DefaultText: "$ANSIBLE_INVENTORY, ansible.cfg, /etc/ansible/hosts",
		TakesFile:   true,
		KeepSpace:   true,
	}
}

// addVaultFlags gives Ansible's vault flags to every command that reads an inventory.
func addVaultFlags(commands []*cli.Command) []*cli.Command {
	const vault = "vault"
	for _, command := range commands {
		if addVaultFlags(command.Subcommands); findFlag(command.Flags, "inventory") == nil {
			continue
		}
		command.Flags = append(command.Flags,
			&cli.StringSliceFlag{Name: "vault-password-file", Aliases: []string{"vault-pass-file"}, Usage: "read a vault password from `FILE`, or run it if it is executable", Category: vault, TakesFile: true, KeepSpace: true},
			&cli.StringSliceFlag{Name: "vault-id", Usage: "take a vault password from `[LABEL@]SOURCE`: a file, or prompt", Category: vault, KeepSpace: true},
			&cli.BoolFlag{Name: "ask-vault-pass", Aliases: []string{"J", "ask-vault-password"}, Usage: "ask for a vault password when one is needed", Category: vault, DisableDefaultText: true},
		)
	}
	return commands
}

// vaultFlagNames are in the order in which Ansible tries them.
var vaultFlagNames = []string{"vault-id", "vault-password-file", "ask-vault-pass"}

// inventoryOptions is what -i, -e and the vault flags say.
func inventoryOptions(c *cli.Context) inventory.Options {
	options := inventory.Options{Paths: c.StringSlice("inventory"), ExtraVars: c.StringSlice("extra-vars"), Keyring: keyringOf(c.Context)}
	for _, id := range c.StringSlice("vault-id") {
		options.VaultIDs = append(options.VaultIDs, inventory.VaultID(id))
	}
	for _, path := range c.StringSlice("vault-password-file") {
		options.VaultIDs = append(options.VaultIDs, inventory.VaultPasswordFile(path))
	}
	if c.Bool("ask-vault-pass") {
		options.VaultIDs = append(options.VaultIDs, inventory.VaultPrompt)
	}
	return options
}

func loadInventory(c *cli.Context) (*inventory.Inventory, error) {
	return inventory.Load(inventoryOptions(c))
}

type keyringKey struct{}

// withKeyring makes a command, and those that it runs, ask for each vault password once.
func withKeyring(ctx context.Context) context.Context {
	if keyringOf(ctx) != nil {
		return ctx
	}
	keyring := &inventory.Keyring{}
	if terminal := remote.Terminal(); terminal != nil {
		keyring.Ask = func(prompt string) (string, error) { return terminal.Secret(ctx, prompt) }
	}
	return context.WithValue(ctx, keyringKey{}, keyring)
}

func keyringOf(ctx context.Context) *inventory.Keyring {
	keyring, _ := ctx.Value(keyringKey{}).(*inventory.Keyring)
	return keyring
}
