# humble..
string name
string data_type  # jazzy..
bool is_available
bool is_claimed
