const LIMIT = 20;
