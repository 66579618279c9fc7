package main

import (
	"github.com/xtxp/xtxp/doc"
	"github.com/xtxp/xtxp/tree"
)

// insertRich types with marks of its own at every tenth offset, and formats the last eight characters at every 25th.
// Marks do not change the hash, so these tasks have the check of plain typing.
func insertRich(tx *doc.Tx, text tree.Text, p patch) error {
	if p.at%25 == 8 {
		try(tx.Format(text, p.at-8, 8, tree.Marks{"bold": true}))
	}
	if p.at%10 == 0 {
		return tx.InsertMarked(text, p.at, p.inserted, tree.Marks{"size": p.at % 3})
	}
	return tx.InsertText(text, p.at, p.inserted)
}

func richType(t *trial) check { return typeWith(t, insertRich, nil) }

func richRuns(t *trial) check {
	return typeWith(t, insertRich, func(v *tree.View, text tree.Text) {
		for range 100 {
			v.Runs(text)
		}
	})
}

// richCursor takes each offset through bytes and a position and back, so a fault in either changes the hash.
func richCursor(t *trial) check {
	return typeWith(t, func(tx *doc.Tx, text tree.Text, p patch) error {
		inBytes := must(tx.Offset(text, p.at, tree.UTF16, tree.Bytes))
		_, at, _ := tx.Locate(must(tx.Position(text, must(tx.Offset(text, inBytes, tree.Bytes, tree.UTF16)), tree.Left)))
		return tx.InsertText(text, at, p.inserted)
	}, nil)
}
