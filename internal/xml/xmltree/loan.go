package xmltree

import "github.com/xtxp/xtxp/errcode"

// A Loan is the use of a tree for the length of one call. A public view embeds
// one, and has no other way to the tree; its methods stay out of the view's API.
type Loan struct{ tree *Tree }

func (l *Loan) loan() *Loan { return l }

// A Borrower is whatever embeds a [Loan].
type Borrower interface{ loan() *Loan }

// Lend lets b read t. Nil ends the loan.
func Lend(b Borrower, t *Tree) { b.loan().tree = t }

var errLoanEnded = errcode.TxDone.Errorf("a View or Tx is valid only inside the function that was given it")

// Borrow returns the tree that b has on loan.
func Borrow(b Borrower) (*Tree, error) {
	if t := b.loan().tree; t != nil {
		return t, nil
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
