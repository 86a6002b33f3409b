package syntax

// Habit says what to write for a word of another language, or is "" for any other word.
func Habit(word string) string {
	switch word {
	case "forall":
		return "write all x in S: CONDITION"
	case "exists":
		return "write some x in S: CONDITION"
	case "always":
		return "an invariant says that a condition always holds"
	case "eventually":
		return "it is a property of its own: eventually NAME: CONDITION, or leadsto NAME: CAUSE ~> EFFECT"
	case "implies":
		return "write =>"
	case "iff":
		return spelling("<=>")
	case "mod":
		return "write %"
	case "div":
		return "write /"
	case "union":
		return "write +"
	case "where":
		return "put the condition in the body: all x in S: c => d, or some x in S: c and d"
	case "null", "nil", "None":
		return "write none"
	case "size", "length", "card":
		return "len(x) is the size of a collection"
	case "append", "push", "add", "insert":
		return "add an item with x += item"
	case "remove", "delete":
		return "remove an item or a key with x -= item"
	case "list", "sorted":
		return "[x for x in S] is a list, in order"
	case "set":
		return "{x for x in S} is a set"
	case "contains":
		return "write item in x"
	case "random", "rand", "choose":
		return "any S is a choice of one item, and a check tries them all"
	}
	return ""
}

// habit says what to write if the mistake at this token looks like the syntax of another language.
func (p *parser) habit() string {
	if p.at == 0 || !p.sameLine() {
		return ""
	}
	switch before := p.textAt(-1); {
	case before == "?" && (p.token().Kind != Symbol || p.is("(")):
		return "a choice between values is written if c then a else b"
	case before == "*" && p.is("*"):
		return spelling("^")
	case p.is("|"):
		return Habit("size")
	case p.is("implies", "iff", "mod", "div", "union", "where"):
		return Habit(p.text())
	case before == "forall", before == "exists", before == "always", before == "eventually":
		return Habit(before)
	}
	return ""
}

// declarationHabit says what to write for a declaration of another language.
func declarationHabit(word string) string {
	switch word {
	case "enum":
		return "write type Name = enum { a, b }"
	case "struct", "record":
		return "write type Name = { field: T }"
	case "process", "proctype", "agent", "machine":
		return "write role Name[3] { … }"
	case "init":
		return "a variable gets its first value where it is declared, and an action can send the first message"
	case "upon", "receive":
		return "write on Message m { … }"
	case "def", "fn", "function":
		return "write func f(x: T) = VALUE"
	}
	return ""
}
