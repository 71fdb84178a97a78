// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.0;

/// A token that keeps no balances. It only emits what a watcher reads.
contract Token {
    event Transfer(address indexed from, address indexed to, uint256 value);

    uint8 public constant decimals = 18;
    string public constant symbol = "CLAY <b>";
    address public owner = msg.sender;

    function transfer(address to, uint256 value) public {
        emit Transfer(msg.sender, to, value);
    }

    function transferTwice(address to, uint256 value) external {
        transfer(to, value);
        transfer(to, value);
    }
}

contract Collectible {
    event Transfer(address indexed from, address indexed to, uint256 indexed id);

    function transfer(address to, uint256 id) external {
        emit Transfer(msg.sender, to, id);
    }
}

/// A proxy with the storage slots of EIP-1967.
contract Proxy {
    bytes32 constant IMPLEMENTATION = bytes32(uint256(keccak256("eip1967.proxy.implementation")) - 1);
    bytes32 constant ADMIN = bytes32(uint256(keccak256("eip1967.proxy.admin")) - 1);

    constructor(address implementation, address admin) {
        (bytes32 first, bytes32 second) = (IMPLEMENTATION, ADMIN);
        assembly {
            sstore(first, implementation)
            sstore(second, admin)
        }
    }

    fallback(bytes calldata input) external returns (bytes memory) {
        bytes32 slot = IMPLEMENTATION;
        address implementation;
        assembly {
            implementation := sload(slot)
        }
        (bool ok, bytes memory output) = implementation.delegatecall(input);
        require(ok);
        return output;
    }
}
