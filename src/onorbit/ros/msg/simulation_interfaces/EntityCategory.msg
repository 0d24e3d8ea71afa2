# humble..
uint8 category
