package xmltree

import "github.com/xtxp/xtxp/errcode"

// A Loan is the use of a tree for the length of one call. A public view embeds
// one, and has no other way to the tree; its methods stay out of the view's API.
type Loan struct {
	tree *Tree
	lent *Loan // itself, so that a copy ends with it
}

func (l *Loan) loan() *Loan { return l }

// A Borrower is whatever embeds a [Loan].
type Borrower interface{ loan() *Loan }

// Lend lets b read t. Nil ends the loan.
func Lend(b Borrower, t *Tree) {
	l := b.loan()
	l.tree, l.lent = t, l
	if t != nil {
		t.prefixes.loans++
	}
}

var errLoanEnded = errcode.TxDone.Errorf("a View or Tx is valid only inside the function that was given it")

// Borrow returns the tree that b has on loan.
func Borrow(b Borrower) (*Tree, error) {
	if l := b.loan().lent; l != nil && l.tree != nil {
		return l.tree, nil
	}
	return nil, errLoanEnded
}

// Of is [Borrow] for a caller that has no error to return: it panics with it.
func Of(b Borrower) *Tree {
	t, err := Borrow(b)
	if err != nil {
		panic(err)
	}
	return t
}
