package xmlpath

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/antchfx/xpath"

	"github.com/xtxp/xtxp/internal/xml/xmlname"
)

// A kind is one of XPath's four types. An operator's result has the highest of those of its operators.
type kind uint8

const (
	nodeSet kind = iota
	text
	number
	boolean
)

// An expr is a whole expression or a predicate.
type expr struct {
	operand
	// slots are the node-sets that it mentions; see [navigator].
	slots    []*path
	compiled *xpath.Expr // nil for a node-set
	// counts tells that it depends on the context's position or size.
	counts bool
	// only is the position that a predicate such as [3] keeps, or zero.
	only int
}

// An operand is a node-set, or the source of another value for antchfx/xpath.
type operand struct {
	kind   kind
	path   *path
	source string
}

// A path is any expression that gives a node-set. It starts from the first of these that it has, or else from the context node.
type path struct {
	absolute bool
	union    []*path
	ids      *expr // the argument of id()

	filters []*expr
	steps   []step
	// tested tells that only its emptiness matters.
	tested bool
	cache  []Node // of an absolute path, once it is not nil
}

type step struct {
	axis       axis
	test       func(Node) bool
	predicates []*expr
}

var operators = map[string]kind{
	"or": boolean, "and": boolean, "=": boolean, "!=": boolean, "<": boolean, "<=": boolean, ">": boolean, ">=": boolean,
	"+": number, "-": number, "*": number, "div": number, "mod": number,
}

// A signature is a function's result, and the fewest and most arguments that it takes.
type signature struct {
	kind        kind
	least, most int
}

var functions = map[string]signature{
	"last": {number, 0, 0}, "position": {number, 0, 0}, "count": {number, 1, 1}, "id": {nodeSet, 1, 1},
	"local-name": {text, 0, 1}, "namespace-uri": {text, 0, 1}, "name": {text, 0, 1},
	"string": {text, 0, 1}, "concat": {text, 2, math.MaxInt}, "starts-with": {boolean, 2, 2}, "contains": {boolean, 2, 2},
	"substring-before": {text, 2, 2}, "substring-after": {text, 2, 2}, "substring": {text, 2, 3},
	"string-length": {number, 0, 1}, "normalize-space": {text, 0, 1}, "translate": {text, 3, 3},
	"boolean": {boolean, 1, 1}, "not": {boolean, 1, 1}, "true": {boolean, 0, 0}, "false": {boolean, 0, 0}, "lang": {boolean, 1, 1},
	"number": {number, 0, 1}, "sum": {number, 1, 1}, "floor": {number, 1, 1}, "ceiling": {number, 1, 1}, "round": {number, 1, 1},
}

var (
	takesNodes = []string{"count", "sum", "local-name", "namespace-uri", "name"}
	nodeTypes  = []string{"node", "text", "comment", "processing-instruction"}
)

type parser struct {
	scanner
	*document
	current *expr
	depth   int
}

// expr parses an expression that is evaluated by itself.
func (p *parser) expr() *expr {
	e, outer := &expr{}, p.current
	p.current = e
	e.operand = p.binary()
	p.current = outer
	if e.kind == nodeSet {
		return e
	}
	e.only, _ = strconv.Atoi(e.source)
	var err error
	e.compiled, err = xpath.Compile(e.source)
	if err != nil {
		p.fail("%v", err)
	}
	return e
}

// sourceOf returns an operand as antchfx/xpath is to read it.
func (p *parser) sourceOf(o operand) string {
	if o.kind != nodeSet {
		return o.source
	}
	p.current.slots = append(p.current.slots, o.path)
	return fmt.Sprintf("(/%s/*)", slotName(len(p.current.slots)-1))
}

// binary parses operands with operators between them. Their precedence is left to antchfx/xpath.
func (p *parser) binary() operand {
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > MaxDepth {
		panic(errTooDeep)
	}
	last := p.unary()
	if operators[p.token] == nodeSet {
		return last
	}
	var all operand
	for before := ""; ; last = p.unary() {
		after := ""
		if operators[p.token] != nodeSet {
			after = p.next()
		}
		if last.kind == nodeSet && isLogical(before) && isLogical(after) {
			last.path.tested = true
		}
		all.kind, all.source = max(all.kind, operators[after]), all.source+p.sourceOf(last)+" "+after+" "
		if after == "" {
			return all
		}
		before = after
	}
}

func isLogical(operator string) bool { return operator == "" || operator == "and" || operator == "or" }

func (p *parser) unary() operand {
	sign, signed := 1, p.token == "-"
	for p.accept("-") {
		sign = -sign
	}
	o := p.pathExpr()
	if p.token == "|" {
		union := []*path{p.nodes(o, `"|"`)}
		for p.accept("|") {
			union = append(union, p.nodes(p.pathExpr(), `"|"`))
		}
		o = operand{path: &path{union: union}}
	}
	if signed {
		return operand{kind: number, source: fmt.Sprintf("(%d * %s)", sign, p.sourceOf(o))}
	}
	return o
}

// nodes returns an operand that must be a node-set.
func (p *parser) nodes(o operand, user string) *path {
	if o.kind != nodeSet {
		p.fail("%s needs a node-set", user)
	}
	return o.path
}

func (p *parser) pathExpr() operand {
	o, ok := p.primary()
	if ok && p.token != "[" && p.token != "/" && p.token != "//" {
		return o
	}
	pa := &path{absolute: !ok && (p.token == "/" || p.token == "//")}
	switch {
	case ok:
		pa.union = []*path{p.nodes(o, strconv.Quote(p.token))}
		pa.filters = p.predicates()
	case !pa.absolute:
		pa.steps = []step{p.step()}
	case p.token == "/":
		p.next()
		if nameLen(p.token) > 0 || slices.Contains([]string{"*", "@", ".", ".."}, p.token) {
			pa.steps = []step{p.step()}
		} else {
			return operand{path: pa}
		}
	}
	for p.token == "/" || p.token == "//" {
		deep := p.next() == "//"
		s := p.step()
		if deep && s.axis == child && !slices.ContainsFunc(s.predicates, counts) {
			s.axis = descendant
		} else if deep {
			pa.steps = append(pa.steps, step{axis: descendantOrSelf, test: anyNode})
		}
		pa.steps = append(pa.steps, s)
	}
	return operand{path: pa}
}

func (p *parser) primary() (o operand, ok bool) {
	switch {
	case isLiteral(p.token):
		return operand{kind: text, source: p.next()}, true
	case isNumber(p.token):
		return operand{kind: number, source: p.next()}, true
	case p.token == "$":
		p.fail("there are no variables")
	case p.accept("("):
		o = p.binary()
		p.expect(")")
		o.source = "(" + o.source + ")"
		return o, true
	case nameLen(p.token) > 0 && strings.HasPrefix(p.rest, "(") && !slices.Contains(nodeTypes, p.token):
		return p.call(), true
	}
	return o, false
}

func (p *parser) call() operand {
	name := p.next()
	f, ok := functions[name]
	if !ok {
		p.fail("XPath 1.0 has no function %.40q", name)
	}
	p.expect("(")
	if name == "id" {
		ids := p.expr()
		p.expect(")")
		p.current.counts = p.current.counts || ids.counts
		return operand{path: &path{ids: ids}}
	}
	args := p.arguments(name)
	if len(args) < f.least || len(args) > f.most {
		p.fail("%s() cannot take %d arguments", name, len(args))
	}
	if len(args) == 0 && f.most == 1 {
		args = []string{p.sourceOf(operand{path: &path{}})}
	}
	source := name + "(" + strings.Join(args, ", ") + ")"
	switch name {
	case "position", "last":
		p.current.counts, source = true, "number(/"+name+")"
	case "lang":
		nearest := []step{{axis: ancestorOrSelf, test: anyNode}, {axis: attribute, test: p.named(xmlname.XML, "lang", true)}}
		lang := p.sourceOf(operand{path: &path{union: []*path{{steps: nearest}}, filters: []*expr{lastOnly()}}})
		source = fmt.Sprintf("(%s and starts-with(lower-case(concat(%[1]s, '-')), lower-case(concat(%s, '-'))))", lang, args[0])
	}
	return operand{kind: f.kind, source: source}
}

// lastOnly returns the predicate [last()].
func lastOnly() *expr {
	return &expr{operand: operand{kind: number}, compiled: xpath.MustCompile("number(/last)"), counts: true}
}

func (p *parser) arguments(function string) (args []string) {
	for !p.accept(")") {
		if len(args) > 0 && !p.accept(",") {
			p.unexpected(`"," or ")"`)
		}
		o := p.binary()
		if slices.Contains(takesNodes, function) {
			p.nodes(o, function+"()")
		}
		if o.kind == nodeSet {
			o.path.tested = function == "not" || function == "boolean"
		}
		args = append(args, p.sourceOf(o))
	}
	return args
}

func (p *parser) step() step {
	s := step{axis: child}
	switch {
	case p.accept("."):
		return step{axis: self, test: anyNode}
	case p.accept(".."):
		return step{axis: parent, test: anyNode}
	case p.accept("@"):
		s.axis = attribute
	case strings.HasPrefix(p.rest, "::"):
		i := slices.Index(axisNames, p.token)
		if i < 0 {
			p.fail("the axis %.40q is not supported", p.token)
		}
		s.axis = axis(i)
		p.next()
		p.next()
	}
	s.test = p.nodeTest(s.axis == attribute)
	s.predicates = p.predicates()
	return s
}

func (p *parser) nodeTest(attr bool) func(Node) bool {
	if p.token != "*" && nameLen(p.token) == 0 {
		p.unexpected("a name or a node test")
	}
	name := p.next()
	if slices.Contains(nodeTypes, name) && p.accept("(") {
		target := ""
		if name == "processing-instruction" && isLiteral(p.token) {
			target = p.next()
		}
		p.expect(")")
		return p.typed(name, target)
	}
	prefix, local, prefixed := strings.Cut(name, ":")
	if !prefixed {
		return p.unprefixed(name, attr)
	}
	test := p.prefixed(prefix, local, attr)
	if test == nil {
		p.fail("the document has no prefix %.40q", prefix)
	}
	return test
}

func (p *parser) predicates() (list []*expr) {
	for p.accept("[") {
		e := p.expr()
		p.expect("]")
		e.counts = e.counts || e.kind == number
		if e.kind == nodeSet {
			e.path.tested = true
		}
		list = append(list, e)
	}
	return list
}

func counts(e *expr) bool { return e.counts }
