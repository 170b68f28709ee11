// What was typed or chosen and not yet sent, by what it answers. It outlives its page, but not the
// tab: it may hold a credential, so it is never stored.

export const drafts = new Map();
